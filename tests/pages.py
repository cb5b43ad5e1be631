"""Reads the server's pages without a browser."""

from selectolax.lexbor import LexborHTMLParser


def tree(client, path, **parameters):
    reply = client.get(path, params=parameters or None, headers={"Accept": "text/html"})
    assert reply.status_code == 200, reply.text
    return LexborHTMLParser(reply.text)


def texts(page, selector):
    return [" ".join(node.text().split()) for node in page.css(selector)]


def follow(client, page, text):
    (link,) = [node for node in page.css("a") if " ".join(node.text().split()) == text]
    return tree(client, link.attributes["href"])


def facets(page):
    """Each facet's labels, with their counts."""
    return {one.css_first("legend").text(): texts(one, "label") for one in page.css("fieldset")}


def choose(client, page, text, **parameters):
    """Tick a facet's box, and send the form."""
    (label,) = [node for node in page.css("label") if " ".join(node.text().split()) == text]
    boxes = [*page.css("input[checked]"), label.css_first("input")]
    query = page.css_first("[name=q]").attributes["value"] or ""
    return tree(client, "/", q=query, f=[box.attributes["value"] for box in boxes], **parameters)
