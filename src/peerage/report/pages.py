"""The Jinja environment that the report, the feedback and the app share.

A page extends `base.html`, and lists its stylesheets and scripts in `styles` and `scripts`. They are looked up like
templates and written into the page, whose Content-Security-Policy allows exactly them: no `style` attribute, no inline
handler and no request. A page adds directives in `allow`, such as "connect-src 'self'; form-action 'self'".
"""

from base64 import b64encode
from functools import cache, lru_cache, partial
from hashlib import sha256
from itertools import groupby
from operator import itemgetter
from typing import Any, cast

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from jinja2.runtime import Macro
from markupsafe import Markup, escape

from ..course.errors import counted
from ..course.remedies import as_flag, worded
from ..grading.rounding import fixed

_REMEMBERED = 2**16  # numbers and sentences, since a class's feedback repeats them many times


@cache
def environment(*packages: str) -> Environment:
    """Templates come from the `templates` folder of these packages, and then from this one's."""
    loader = ChoiceLoader([PackageLoader(package) for package in (*packages, __package__)])
    pages = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # folding constants takes longer than it saves
    )

    @cache
    def inline(*names: str) -> Markup:
        return Markup("\n".join(loader.get_source(pages, name)[0] for name in names))

    pages.globals["inline"] = inline
    pages.filters |= {"counted": counted, "plain": plain, "signed": signed, "digest": _digest}
    pages.filters["fixed"] = lru_cache(_REMEMBERED)(fixed)
    pages.filters["escaped"] = lru_cache(_REMEMBERED)(lambda text: str(escape(text)))
    pages.filters["runs"] = lambda rows: enumerate(groupby(rows, itemgetter(0)))  # of rows that begin alike
    pages.filters["with_flags"] = partial(worded, wording=as_flag)
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False, "allow_nan": False}
    return pages


def render(template: str, **context: Any) -> str:
    return environment().get_template(template).render(context)


@cache
def macro(template: str, name: str) -> Macro:
    """For a small part that is drawn very often, since a macro is far quicker to call than a template is to render."""
    return cast(Macro, getattr(environment().get_template(template).module, name))


@lru_cache(_REMEMBERED)
def plain(value: float | None, decimals: int = 2) -> str:
    """A number for a sentence, without trailing zeros."""
    text = fixed(value, decimals)
    return text.rstrip("0").rstrip(".") if "." in text else text


@lru_cache(_REMEMBERED)
def signed(value: float | None, decimals: int = 2) -> str:
    text = fixed(value, decimals)
    return f"+{text}" if text[0].isdigit() and text.strip("0.") else text


@cache
def _digest(text: str) -> Markup:
    """How a Content-Security-Policy names one stylesheet or script."""
    return Markup(f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'")
