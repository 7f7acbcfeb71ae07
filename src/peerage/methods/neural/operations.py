"""Plain operations, written so that XLA makes quick code of them, and of their gradients, for a CPU."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.lax import optimization_barrier

Values = Array | np.ndarray


def rows_of(values: Values, index: Values) -> Array:
    """`values[index]`, with no test of the bounds."""
    return jnp.asarray(values).at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def row_sums(values: Array) -> Array:
    """The sums along the last axis."""
    return values @ np.ones(values.shape[-1], np.float32)


@jax.custom_vjp
def project(values: Values, matrix: Array) -> Array:
    """`values @ matrix`, with a quicker gradient."""
    return jnp.matmul(values, matrix)


def _project_back(given: tuple[Array, Array], slope: Array) -> tuple[Array, Array]:
    """The narrower factor is transposed in a step of its own, or the product would take a far slower routine."""
    values, matrix = given
    left, right = values.reshape(-1, len(matrix)), slope.reshape(-1, matrix.shape[1])
    if len(matrix) < matrix.shape[1]:
        return slope @ matrix.T, optimization_barrier(left.T) @ right
    return slope @ matrix.T, optimization_barrier(optimization_barrier(right.T) @ left).T


project.defvjp(lambda values, matrix: (jnp.matmul(values, matrix), (values, matrix)), _project_back)


@jax.custom_jvp
def elu(values: Array) -> Array:
    """The exponential linear unit, with one exponential for both its value and its slope."""
    return jnp.where(values > 0, values, jnp.exp(values) - 1)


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
