"""Fill HTML templates, and embed pictures in them so that a page works offline."""

import base64
from collections.abc import Mapping
from functools import cache

import jinja2

from wmladder import assets
from wmladder.ladder.core.wording import counted, display_name, format_estimate, with_unit
from wmladder.ladder.report.glossary.metrics import meaning_of
from wmladder.ladder.report.glossary.terms import source_meanings
from wmladder.ladder.results.written import OutputFolder
from wmladder.ladder.rungs.verdict import with_untested


def render_template(template: str, **values: object) -> str:
    """Fill one of the templates in `assets`. Values are escaped, and a missing one is an error."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    """It is kept, so that each template is compiled once."""
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(assets.read_text),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters.update(
        counted=counted,
        display_name=display_name,
        format_estimate=format_estimate,
        meaning_of=meaning_of,
        source_meanings=source_meanings,
        with_unit=with_unit,
        with_untested=with_untested,
    )
    return environment


def data_url(image_type: str, content: bytes) -> str:
    """An image as a URL that holds it. `image_type` is a MIME subtype, such as `webp`."""
    return f"data:image/{image_type};base64,{base64.b64encode(content).decode()}"


def save_figure(folder: OutputFolder, stem: str, files: Mapping[str, bytes]) -> str:
    """Write a figure's files, which are given by extension, and return its SVG as a data URL."""
    for extension, content in files.items():
        folder.write_bytes(f"{stem}.{extension}", content)
    return data_url("svg+xml", files["svg"])
