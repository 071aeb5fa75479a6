"""A SPARQL client that returns a whole answer or fails: each result is checked against the server's own count."""

from collections.abc import Iterator
from functools import cached_property

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.progress import warn
from kgfuzzy.store import results
from kgfuzzy.store.base import Row
from kgfuzzy.store.outline import Outline, outline
from kgfuzzy.store.results import Table
from kgfuzzy.store.transport import Progress, Rejected, Transport, shown

DOUBLE = terms.literal(0.123456789012)
FLOATING = tuple(f"^^{terms.iri(name)}" for name in ("xsd:double", "xsd:float"))


class Client:
    """`variables` is the prefix of the environment variables that hold this server's credentials."""

    def __init__(
        self, url: str, update_url: str | None = None, timeout: float | None = None, *, variables: str = "KGFUZZY"
    ) -> None:
        self.transport = Transport(url, update_url, timeout, variables)
        self.name = shown(url)
        self._echoes: dict[str, str | None] = {}

    def update(self, text: str) -> bool:
        """Run an update that is safe to repeat. False if the answer was markup, which may report success or not."""
        return not self.transport.send(text, update=True).lstrip().startswith(b"<")

    def ask(self, query: str) -> bool:
        truth = self._fetch(str(outline(query))).truth
        if truth is None:
            raise self._unreadable()
        return truth

    def count(self, query: str) -> int:
        """The number of rows of a SELECT query."""
        return self._count(outline(query))

    def select(self, query: str, advance: Progress | None = None, *, respell: bool = True) -> Table:
        """Every row of a SELECT query, by default as the embedded store spells it. `advance` is told of arrivals."""
        parts = outline(query)
        table = self._whole(parts, advance)
        if any(term and term.endswith(FLOATING) for row in table.rows for term in row) and self._rounds_doubles:
            table = self._unrounded(parts, table.columns)
        return Table(table.columns, results.respelled(table.rows)) if respell else table

    def leave_out_inferred(self) -> None:
        """From now on, ask GraphDB and other RDF4J servers for stated triples only. Some others refuse the request."""
        self.transport.parameters = {} if "infer=" in self.transport.url else {"infer": "false"}
        try:
            self.ask("ASK {}")
        except Rejected:
            self.transport.parameters = {}

    def keeps(self, term: str) -> bool:
        """Whether the server takes the term and hands it back unchanged."""
        return self._echo(term) == term

    @property
    def calls_doubles_decimals(self) -> bool:
        """As QLever does."""
        return (self._echo(DOUBLE) or "").endswith(results.DECIMAL)

    def _echo(self, term: str) -> str | None:
        if term not in self._echoes:
            try:
                rows = results.respelled(self._fetch(f"SELECT ({term} AS ?term) WHERE {{}}").rows)
            except Rejected:
                rows = []
            self._echoes[term] = rows[0][0] if rows and rows[0] else None
        return self._echoes[term]

    def _fetch(self, query: str, advance: Progress | None = None) -> Table:
        try:
            table = results.parse(self.transport.send(query, advance=advance))
        except ValueError:
            raise self._unreadable() from None
        if advance:
            advance(len(table.rows))
        return table

    def _count(self, query: Outline) -> int:
        match self._fetch(str(query.around("(COUNT(*) AS ?kgfuzzy_rows)", query.nested))).rows:
            case [(str(count),)] if terms.is_literal(count) and terms.lexical(count).isdecimal():
                return int(terms.lexical(count))
        raise self._unreadable()

    def _whole(self, query: Outline, advance: Progress | None) -> Table:
        first = self._fetch(str(query), advance)
        total, size = self._count(query), len(first.rows)
        if size == total:
            return first
        if 0 < size < total:
            columns = " ".join(f"?{column}" for column in first.columns)
            # Sorting costs the server dearly, so it is tried only if the server's own order proves unsteady.
            orders = [query] if query.ordered else [query, query.around(columns, query.nested, f"ORDER BY {columns}")]
            for order in orders:
                start = first.rows if order is query else []
                rows = [*start, *self._pages(order, columns, range(len(start), total, size), advance)]
                distinct = len(set(rows))
                if len(rows) == total and (
                    distinct == total
                    or (order is orders[-1] and distinct >= self._count(query.around("DISTINCT *", query.nested)))
                ):
                    self._check_labels(order, columns, rows)
                    return Table(first.columns, rows)
        raise KgfuzzyError(
            f"{self.name} counts {total:,} rows but does not return them all, even in pages; it sent {size:,} at "
            "first. Its data may be changing. Try again, ask for less, or raise the server's row limit."
        )

    def _pages(self, query: Outline, columns: str, offsets: range, advance: Progress | None = None) -> Iterator[Row]:
        for offset in offsets:
            page = query.around(columns, query.nested, f"LIMIT {offsets.step} OFFSET {offset}")
            if not (rows := self._fetch(str(page), advance).rows):
                return
            yield from rows

    def _check_labels(self, query: Outline, columns: str, rows: list[Row]) -> None:
        """Blank node labels need only hold within one answer. Rows fetched again alone show if they hold beyond."""
        places = {blanks: place for place, row in enumerate(rows) if (blanks := _blanks(row))}
        for blanks, place in list(places.items())[-2:]:
            if [_blanks(row) for row in self._pages(query, columns, range(place, place + 1))] != [blanks]:
                raise KgfuzzyError(
                    f"{self.name} names blank nodes anew on each page, so its pages cannot be joined. "
                    "Raise the server's row limit, or load a dump of the data."
                )

    @cached_property
    def _rounds_doubles(self) -> bool:
        if rounds := not self.keeps(DOUBLE) and not self.calls_doubles_decimals:
            warn(f"{self.name} rounds floating-point numbers. They are read as text, where the last digit may differ.")
        return rounds

    def _unrounded(self, query: Outline, columns: list[str]) -> Table:
        """Older Virtuoso writes doubles with six digits, but gives more through STR."""
        head = " ".join(f"?{column} (STR(?{column}) AS ?kgfuzzy_{column})" for column in columns)

        def exact(term: str | None, text: str | None) -> str | None:
            if term and text and term.endswith(FLOATING) and any(map(str.isdigit, text)):
                return f"{text}^^{terms.datatype(term)}"
            return term

        rows = self._whole(query.around(head, query.nested), None).rows
        return Table(columns, [tuple(map(exact, row[::2], row[1::2])) for row in rows])

    def _unreadable(self) -> KgfuzzyError:
        return KgfuzzyError(
            f"{self.name} sent something other than whole SPARQL results in JSON. "
            "Check that the URL is the SPARQL endpoint itself, and try again."
        )


def _blanks(row: Row) -> tuple[str, ...]:
    return tuple(term for term in row if term and term.startswith("_:"))
