"""SHACL's names."""

from kgfuzzy import terms

NAMESPACE = "http://www.w3.org/ns/shacl#"
TRUE = terms.literal(True)


def sh(name: str) -> str:
    return f"<{NAMESPACE}{name}>"


class NotRun(Exception):
    """A shape, or one constraint of it, cannot be run. The message says why."""


TARGETS = tuple(map(sh, ("targetNode", "targetClass", "targetSubjectsOf", "targetObjectsOf")))
MARKS_OF_SHAPES = (*TARGETS, sh("target"), sh("rule"))
SHAPE_CLASSES = tuple(map(sh, ("NodeShape", "PropertyShape", "ShapeClass")))
