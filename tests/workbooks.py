"""The smallest spreadsheets and archives that their readers take."""

import io
import tarfile
import zipfile
from xml.sax.saxutils import escape

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data, zipfile.ZIP_STORED if name == "mimetype" else None)
    return content.getvalue()


def tarred(members, mode="w:gz"):
    """A member that is None is a link to a file outside."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=mode) as archive:
        for name, data in members.items():
            info, data = tarfile.TarInfo(name), data.encode() if isinstance(data, str) else data
            if data is None:
                info.type, info.linkname = tarfile.SYMTYPE, "../outside.ttl"
            info.size = len(data or b"")
            archive.addfile(info, io.BytesIO(data or b""))
    return content.getvalue()


def xlsx(sheets, more=""):
    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f'<c r="{place}" t="{"b" if isinstance(value, bool) else "n"}"><v>{+value}</v></c>'

    def relationships(*targets):
        items = (f'<Relationship Id="r{i}" Type="{RELATIONSHIPS}/{kind}" Target="{to}"/>' for i, kind, to in targets)
        return f"<Relationships>{''.join(items)}</Relationships>"

    listed = "".join(f'<sheet name="{name}" sheetId="{i + 1}" r:id="r{i}"/>' for i, name in enumerate(sheets))
    members = {
        "_rels/.rels": relationships((0, "officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook xmlns:r="{RELATIONSHIPS}"><sheets>{listed}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": relationships(*((i, "worksheet", f"{i}.xml") for i in range(len(sheets)))),
    }
    for i, rows in enumerate(sheets.values()):
        cells = ("".join(cell(f"{c}{n}", v) for c, v in zip("ABCDEFGH", row)) for n, row in enumerate(rows, 1))
        data = "".join(f'<row r="{n}">{row}</row>' for n, row in enumerate(cells, 1))
        members[f"xl/{i}.xml"] = f"<worksheet><sheetData>{data}{more}</sheetData></worksheet>"
    return zipped(members)


def ods(rows, repeats=1):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{escape(value)}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="date" office:date-value="{value}"/>'

    blank = '<table:table-cell table:number-columns-repeated="1000"/>'  # LibreOffice pads a sheet to its edges
    lines = [(repeats, "".join(map(cell, row))) for row in rows] + [(1_000_000, "")]
    row = '<table:table-row table:number-rows-repeated="%d">%s' + blank + "</table:table-row>"
    table = f'<table:table table:name="Facts">{"".join(row % line for line in lines)}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content>{table}</office:document-content>",
        }
    )
