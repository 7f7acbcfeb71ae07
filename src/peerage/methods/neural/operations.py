"""What the layers are made of, written so that XLA makes quick code of it, and of its gradient, for a CPU.

Given NumPy's arrays, a layer stays in NumPy. For a single pass that is quicker than compiling.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.lax import optimization_barrier

Values = Any  # an array of JAX's or of NumPy's


def library_of(values: Values) -> Any:
    """`jax.numpy` or `numpy`."""
    return values.__array_namespace__()


def by_group(combine: Literal["add", "max"], values: Values, group: Values, size: int, start: float = 0) -> Values:
    """The sum or the highest of `start` and each group's `values`."""
    result = library_of(values).full((size, *values.shape[group.ndim :]), start, values.dtype)
    if isinstance(result, Array):
        return getattr(result.at[group], combine)(values, mode="promise_in_bounds")
    {"add": np.add, "max": np.maximum}[combine].at(result, group, values)
    return result


def constant(values: Values) -> Values:
    """The same values, with no gradient."""
    return jax.lax.stop_gradient(values) if isinstance(values, Array) else values


def row_sums(values: Values) -> Values:
    """The sums along the last axis."""
    return values @ np.ones(values.shape[-1], np.float32)


@jax.custom_vjp
def project(values: Values, matrix: Values) -> Values:
    """`values @ matrix`, with a quicker gradient."""
    return values @ matrix


def _project_back(given: tuple[Array, Array], slope: Array) -> tuple[Array, Array]:
    """The narrower factor is transposed in a step of its own, or the product would take a far slower routine."""
    values, matrix = given
    left, right = values.reshape(-1, len(matrix)), slope.reshape(-1, matrix.shape[1])
    if len(matrix) < matrix.shape[1]:
        return slope @ matrix.T, optimization_barrier(left.T) @ right
    return slope @ matrix.T, optimization_barrier(optimization_barrier(right.T) @ left).T


project.defvjp(lambda values, matrix: (values @ matrix, (values, matrix)), _project_back)


@jax.custom_jvp
def elu(values: Values) -> Values:
    """The exponential linear unit, with one exponential for both its value and its slope."""
    xp = library_of(values)
    return xp.maximum(values, 0) + (xp.exp(xp.minimum(values, 0)) - 1)


elu.defjvps(lambda change, result, _: change * (jnp.minimum(result, 0) + 1))


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def summed(term: Callable[[Any, Any], Array], shared: Any, parts: Any) -> Array:
    """The sum of the numbers `term(shared, part)` over a stack of constant `parts`.

    Each part's gradient is taken straight after its value, while its arrays are still in the processor's cache.
    """
    return jax.lax.map(partial(term, shared), parts).sum()


def _summed_with_gradient(term: Callable[[Any, Any], Array], shared: Any, parts: Any) -> tuple[Array, Any]:
    def add(totals: tuple[Array, Any], part: Any) -> tuple[tuple[Array, Any], None]:
        return jax.tree.map(jax.lax.add, totals, jax.value_and_grad(term)(shared, part)), None

    return jax.lax.scan(add, (jnp.zeros((), np.float32), jax.tree.map(jnp.zeros_like, shared)), parts)[0]


summed.defvjp(_summed_with_gradient, lambda _, gradient, slope: (jax.tree.map(lambda g: g * slope, gradient), None))
