"""A KEGG pathway diagram (KGML) as one signed gene set.

KGML signs relations, not members. A gene gets −1 if its shortest paths to most of the end points that it
reaches hold an odd number of inhibitions, and +1 otherwise.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from xml.etree import ElementTree

from omicsurv.foundations.errors import notify

_SIGNALLING = {"PPrel", "GErel", "PCrel"}
_INHIBITING = {"inhibition", "repression"}
# KEGG's largest diagrams need under a hundredth of this.
_MAX_STEPS = 20_000_000


def parse_kgml(text: str, symbols: Mapping[str, str] | None) -> list[tuple[str, str, int]]:
    """Rows of (set, gene, sign). Without `symbols`, a box's label names its first gene."""
    if "<!ENTITY" in text:
        raise ValueError("it defines XML entities, which KGML never does")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise ValueError(f"its XML is damaged ({error})") from error
    name = root.get("title") or root.get("name")
    if root.tag != "pathway" or not name:
        raise ValueError("it is XML, but not a KEGG pathway (KGML)")
    # A complex acts as one node.
    complexes = {
        part.get("id"): entry.get("id") for entry in root.iter("entry") for part in entry.iter("component")
    }
    node_votes = _votes(root, complexes)
    votes: Counter[str] = Counter()
    labels = {}
    for entry in root.iterfind("entry[@type='gene']"):
        genes = [gene.rpartition(":")[2] for gene in entry.get("name", "").split()]
        votes.update(dict.fromkeys(genes, node_votes[complexes.get(entry.get("id"), entry.get("id"))]))
        if genes and (box := entry.find("graphics[@name]")) is not None:
            labels[genes[0]] = box.attrib["name"].partition(",")[0].strip(". ") or genes[0]
    known = labels if symbols is None else symbols
    if symbols is None and (unnamed := len(votes.keys() - labels.keys())):
        notify(
            f"The diagram of {name!r} gives no symbol for {unnamed} of its {len(votes)} genes, which keep "
            "KEGG's identifier. Pass `symbols` to name them all."
        )
    return [(name, known.get(gene, gene), -1 if vote < 0 else 1) for gene, vote in votes.items()]


def _votes(root: ElementTree.Element, complexes: dict[str | None, str | None]) -> Counter[str | None]:
    """For each node: the end points that it promotes, less those that it inhibits."""
    sources: defaultdict[str | None, set[tuple[str | None, int]]] = defaultdict(set)
    for relation in root.iter("relation"):
        kinds = {subtype.get("name") for subtype in relation.iter("subtype")}
        source, target = (complexes.get(relation.get(end), relation.get(end)) for end in ("entry1", "entry2"))
        if relation.get("type") in _SIGNALLING and "missing interaction" not in kinds and source != target:
            sources[target].add((source, -1 if kinds & _INHIBITING else 1))
    ends = sources.keys() - {source for edges in sources.values() for source, _ in edges}
    if len(ends) * sum(map(len, sources.values())) > _MAX_STEPS:
        raise ValueError("it has far more relations than any KEGG pathway")
    votes: Counter[str | None] = Counter()
    for end in ends:
        # Breadth first, upstream; each node carries its even paths less its odd ones.
        level, seen = {end: 1}, {end}
        while level:
            upstream: Counter[str | None] = Counter()
            for node, balance in level.items():
                votes[node] += (balance > 0) - (balance < 0)
                for source, sign in sources[node]:
                    if source not in seen:
                        upstream[source] += sign * balance
            seen.update(upstream)
            level = upstream
    return votes
