"""Small files of each kind, made in memory."""

import zipfile
from html import escape
from io import BytesIO

import openpyxl
import pptx

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def zipped(members):
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def docx(text, rows=()):
    def paragraph(words):
        return f"<w:p><w:r><w:t>{escape(words)}</w:t></w:r></w:p>"

    cells = ["".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows]
    table = f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>" if rows else ""
    return word(paragraph(text) + table)


def word(body, footnotes=""):
    return zipped(
        {
            "word/document.xml": f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>',
            "word/footnotes.xml": f'<w:footnotes xmlns:w="{WORD}">{footnotes}</w:footnotes>',
        }
    )


def xlsx(rows, formats=(), change=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, number_format in dict(formats).items():
        book.active[cell].number_format = number_format
    if change:
        change(book.active)
    book.save(file := BytesIO())
    return file.getvalue()


def slides(title, text):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = title, text
    deck.save(file := BytesIO())
    return file.getvalue()


def pdf(text, *, rows=(), locked=False, pages=1, columns=(72, 222, 372), more=""):
    """Words are set as TeX sets them: with a narrow gap, and no space character."""

    def write(words, x, y):
        return f"BT /F1 10 Tf {x} {y} Td [({') -250 ('.join(words.split())})] TJ ET "

    drawing = "".join(write(line, 72, 720 - 12 * down) for down, line in enumerate(text.splitlines()))
    drawing = drawing or "72 72 400 600 re f "
    for down, row in enumerate(rows):
        drawing += "".join(write(cell, x, 680 - 20 * down) for x, cell in zip(columns, row, strict=False))
    drawing += more
    page = (
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 3 0 R "
        "/Resources << /Font << /F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>"
    )
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{' '.join(f'{4 + each} 0 R' for each in range(pages))}] /Count {pages} >>",
        f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
        *[page] * pages,
    ]
    size = len(objects) + 1
    lock = (
        f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >> /ID [<01> <01>]"
    )
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = (
        f"trailer\n<< /Size {size} /Root 1 0 R {lock if locked else ''} >>\nstartxref\n{len(body)}\n%%EOF"
    )
    return f"{body}xref\n0 {size}\n{table}{trailer}".encode()
