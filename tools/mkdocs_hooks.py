"""Let MkDocs build the manual as it is written for the repository, with links that leave docs/.

The README becomes the site's first page, and each example or source file that a page links to gets a page of its own.
A link to a file that does not exist is left alone, so that MkDocs reports it.
"""

import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parent.parent
LINK_OUT_OF_DOCS = re.compile(r"(?<=\]\()\.\./([^)#]+)")
HOME = "index.md"


def on_files(files, config):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    files.append(File.generated(config, HOME, content=as_if_in_docs(readme)))
    linked = set()
    for page in files.documentation_pages():
        linked.update(LINK_OUT_OF_DOCS.findall(page.content_string))
    for path in sorted(linked - {"README.md"}):
        if (ROOT / path).is_file():
            files.append(File.generated(config, page_for(path), content=listing(path)))
    return files


def on_page_markdown(markdown, **_):
    return LINK_OUT_OF_DOCS.sub(lambda link: page_for(link[1]) if (ROOT / link[1]).is_file() else link[0], markdown)


def as_if_in_docs(readme):
    """The README, with its links starting from docs/."""
    from_docs = re.sub(r"\]\((?!https:|#)", "](../", readme)
    return from_docs.replace("](../docs/", "](")


def page_for(path):
    """The site's page for a file of the repository."""
    return HOME if path == "README.md" else f"source/{path}.md"


def listing(path):
    """A page that shows a file of the repository."""
    file = ROOT / path
    text = file.read_text(encoding="utf-8")
    if file.suffix == ".md":
        return text
    return f"# {path}\n\n````{file.suffix.lstrip('.')}\n{text}````\n"
