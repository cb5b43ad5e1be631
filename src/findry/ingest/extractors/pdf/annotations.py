"""What is laid over a PDF's pages or packed into it: notes, the values of forms, and files."""

import ctypes
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pypdfium2 import PdfDocument, PdfPage


def annotations_on(
    pdf: "PdfDocument", sheet: "PdfPage"
) -> tuple[list[str], list[tuple[str, bytes]]]:
    """The texts of a page's annotations, and the name and bytes of each file pinned to it."""
    import pypdfium2.raw as pdfium
    from pypdfium2 import PdfAttachment

    texts, files = [], []
    for number in range(pdfium.FPDFPage_GetAnnotCount(sheet)):
        annotation = pdfium.FPDFPage_GetAnnot(sheet, number)
        subtype = pdfium.FPDFAnnot_GetSubtype(annotation)
        if subtype == pdfium.FPDF_ANNOT_WIDGET:
            texts.append(_form_value(pdf, annotation))
        elif subtype not in (pdfium.FPDF_ANNOT_POPUP, pdfium.FPDF_ANNOT_LINK):
            texts.append(_string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents"))
        is_file = subtype == pdfium.FPDF_ANNOT_FILEATTACHMENT
        if is_file and (attached := pdfium.FPDFAnnot_GetFileAttachment(annotation)):
            files += _contents(PdfAttachment(attached, pdf))
        pdfium.FPDFPage_CloseAnnot(annotation)
    return [text.replace("\r\n", "\n").replace("\r", "\n") for text in dict.fromkeys(texts)], files


def embedded_files(pdf: "PdfDocument") -> Iterator[tuple[str, bytes]]:
    for number in range(pdf.count_attachments()):
        yield from _contents(pdf.get_attachment(number))


def _contents(attachment: Any) -> list[tuple[str, bytes]]:
    from pypdfium2 import PdfiumError

    try:
        name, data = attachment.get_name(), bytes(attachment.get_data())
    except PdfiumError:  # it only names a file that is elsewhere
        return []
    return [] if name.endswith(".joboptions") else [(name, data)]


def _form_value(pdf: "PdfDocument", widget: Any) -> str:
    """What was typed or chosen in a field of a form, unless it is a password."""
    import pypdfium2.raw as pdfium

    if not (form := pdf.formenv):
        return _string(pdfium.FPDFAnnot_GetStringValue, widget, b"V")
    is_button = pdfium.FPDFAnnot_GetFormFieldType(form, widget) in (
        pdfium.FPDF_FORMFIELD_PUSHBUTTON,
        pdfium.FPDF_FORMFIELD_CHECKBOX,
        pdfium.FPDF_FORMFIELD_RADIOBUTTON,
    )
    flags = pdfium.FPDFAnnot_GetFormFieldFlags(form, widget)
    if is_button or flags & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    return _string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """Call one of PDFium's getters twice: for the length of its UTF-16 text, and for the text."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    getter(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")
