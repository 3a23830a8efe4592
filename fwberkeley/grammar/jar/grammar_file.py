"""Read and write `.gr` files, which are gzipped Java serialisations."""

import gzip
import io
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import jpype
import numpy as np

from fwberkeley.grammar.jar.jvm import Classes, JavaObject, calling_java, field_value
from fwberkeley.grammar.parser import GrammarFile
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.workers.threads import CoreShare, map_on_threads

_ALLOWED_CLASSES = [
    "edu.berkeley.nlp.PCFGLA.**",
    "edu.berkeley.nlp.syntax.Tree",
    "edu.berkeley.nlp.util.*",
    *(f"java.lang.{name}" for name in ("Object", "String", "Enum", "Number", "Short", "Integer", "Double")),
    *(f"java.util.{name}" for name in ("List", "ArrayList", "Collections$EmptyList", "Collections$SingletonList")),
    *(f"java.util.{name}" for name in ("Map", "Map$Entry", "HashMap", "HashSet")),
]
ALLOW_LIST = ";".join(["maxdepth=200", "maxarray=50000000", *_ALLOWED_CLASSES, "!*"])
_LARGEST_GRAMMAR = 2**31 - 16  # what a Java array holds
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\x04\xff"  # deflated at the fastest level, with no name and no time
_BYTES_IN_A_PIECE = 1 << 19


def load_grammar(classes: Classes, grammar: GrammarFile) -> JavaObject:
    """Load a `.gr`, and return its `ParserData`. No class outside the allow-list is ever instantiated."""
    damaged = FwberkeleyError(f"{grammar.name} is cut off, or is not a Berkeley grammar (.gr).")
    try:
        with gzip.open(io.BytesIO(grammar.content)) as file:
            content = file.read(_LARGEST_GRAMMAR)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise damaged from None
    allow_list = jpype.JClass("java.io.ObjectInputFilter$Config").createFilter(ALLOW_LIST)
    try:
        with calling_java():
            data = _deserialise(classes, content, allow_list)
    except jpype.JClass("java.lang.ClassNotFoundException") as error:
        raise _foreign_class(grammar, str(error.getMessage())) from None
    except jpype.JException as error:
        if "REJECTED" in str(error) and (refused := _first_refused(classes, content, allow_list)):
            raise _foreign_class(grammar, refused) from None
        raise damaged from None
    if not isinstance(data, classes["ParserData"]) or None in (data.getGrammar(), data.getLexicon(), data.getNumbs()):
        name = "null" if data is None else data.getClass().getName()
        raise FwberkeleyError(f"{grammar.name} holds a {name}, not a Berkeley grammar.")
    return data


def _foreign_class(grammar: GrammarFile, name: str) -> FwberkeleyError:
    return FwberkeleyError(f"Refused {grammar.name}: it holds a {name}, which no Berkeley grammar does.")


def _deserialise(classes: Classes, content: bytes, object_filter: JavaObject) -> JavaObject:
    stream = jpype.JClass("java.io.ObjectInputStream")(jpype.JClass("java.io.ByteArrayInputStream")(content))
    stream.setObjectInputFilter(object_filter)
    # Java looks classes up in the loader of the nearest caller, and a call from Python has none. So the call goes
    # through an instance of one of the jar's interfaces, which belongs to this grammar's loader.
    handles = jpype.JClass("java.lang.invoke.MethodHandles")
    any_object = jpype.JObject.class_
    signature = jpype.JClass("java.lang.invoke.MethodType").methodType(any_object)
    read = handles.publicLookup().findVirtual(stream.getClass(), "readObject", signature).bindTo(stream)
    interface = classes["util.functional.Function"]
    handle = handles.dropArguments(read, 0, any_object)
    function = jpype.JClass("java.lang.invoke.MethodHandleProxies").asInterfaceInstance(interface, handle)
    try:
        return jpype.JObject(function, interface).apply(None)
    except jpype.JClass("java.lang.reflect.UndeclaredThrowableException") as wrapped:
        raise wrapped.getCause() from None


def _first_refused(classes: Classes, content: bytes, allow_list: JavaObject) -> str | None:
    """Load the content again to learn which class the allow-list refused. Java does not say, and asking is slow."""
    refused: list[str] = []

    def check(info: JavaObject) -> JavaObject:
        status = allow_list.checkInput(info)
        if str(status) == "REJECTED" and info.serialClass() is not None:
            refused.append(str(info.serialClass().getName()))
        return status

    with suppress(jpype.JException):
        _deserialise(classes, content, jpype.JProxy("java.io.ObjectInputFilter", dict={"checkInput": check}))
    return refused[0] if refused else None


def serialise(value: JavaObject) -> bytes:
    buffer = jpype.JClass("java.io.ByteArrayOutputStream")()
    with jpype.JClass("java.io.ObjectOutputStream")(buffer) as stream:
        stream.writeObject(value)
    return bytes(buffer.toByteArray())


def grammar_bytes(data: JavaObject, threads: CoreShare) -> bytes:
    """Return a `ParserData` as a `.gr`: one gzip stream, whose pieces are compressed side by side."""
    content = memoryview(serialise(data))
    pieces = (content[start : start + _BYTES_IN_A_PIECE] for start in range(0, len(content), _BYTES_IN_A_PIECE))
    last_block = zlib.compress(b"", wbits=-zlib.MAX_WBITS)
    trailer = struct.pack("<II", zlib.crc32(content), len(content))
    return b"".join([_GZIP_HEADER, *map_on_threads(_deflated, pieces, threads), last_block, trailer])


def _deflated(piece: memoryview) -> bytes:
    """Return deflate blocks that others can follow. Higher levels take several times as long, and gain little."""
    compressor = zlib.compressobj(level=1, wbits=-zlib.MAX_WBITS)
    return compressor.compress(piece) + compressor.flush(zlib.Z_SYNC_FLUSH)


def share_numbers(grammar: JavaObject) -> None:
    """Replace the numbers in a loaded grammar's split trees by Java's shared ones. Copies would change its bytes."""
    method = grammar.splitTrees[0].getClass().getMethod("setLabel", jpype.JObject)
    set_label = jpype.JClass("java.lang.invoke.MethodHandles").publicLookup().unreflect(method)
    # Taking a primitive makes Java do the boxing. JPype's would be one more copy.
    set_label = set_label.asType(set_label.type().changeParameterType(1, jpype.JShort))
    for tree in grammar.splitTrees:
        for node in tree.getPreOrderTraversal():
            set_label.invokeWithArguments(node, jpype.JShort(node.getLabel()))


def labels_of(data: JavaObject) -> list[str]:
    numberer = data.getNumbs().get("tags")
    return [str(numberer.object(state)) for state in range(data.getGrammar().numStates)]


def rule_labels(rule: JavaObject) -> tuple[int, ...]:
    """Return the labels of a Java rule's parent and children."""
    children = (rule.childState,) if rule.isUnary() else (rule.leftChildState, rule.rightChildState)
    return rule.parentState, *children


def rectangular_scores(classes: Classes, grammar: JavaObject, rule: JavaObject) -> np.ndarray:
    """Return a rule's weights, indexed by each child's substate and then the parent's, with zeros in Java's gaps."""
    table = classes["UnaryCounterTable" if rule.isUnary() else "BinaryCounterTable"](grammar.numSubStates)
    scores = rule.scores
    table.setCount(rule, scores)
    table.incrementCount(rule, 0.0)
    return np.asarray(memoryview(scores))


def grammar_as_text(path: Path) -> dict[str, str]:
    """Return the text of each file that the stock `WriteGrammarToTextFile` would write, by suffix."""
    classes = Classes()
    with calling_java():
        data = load_grammar(classes, GrammarFile.read(path))
        classes["util.Numberer"].setNumberers(data.getNumbs())
        grammar, lexicon = data.getGrammar(), data.getLexicon()
        grammar.splitRules()
        rules, splits = (jpype.JClass("java.io.StringWriter")() for _ in range(2))
        grammar.writeData(rules)
        grammar.writeSplitTrees(splits)
        texts = {"grammar": str(rules), "splits": str(splits), "lexicon": str(lexicon)}
        if isinstance(lexicon, classes["SophisticatedLexicon"]):
            texts["words"] = "".join(f"{word}\n" for word in field_value(lexicon, "wordCounter").keySet())
    return texts
