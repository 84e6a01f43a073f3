"""What a result's XMP packet loses and gains. The rest stays byte for byte."""

import re

PICTURES = (
    rb"(?:xmp|xap):Thumbnails|(?:xmpGImg|xapGImg):image|(?:GImage|GDepth):(?:Data|Confidence)"
    rb"|GCamera:\w*(?:Data|MakerNote|Makernote)|xmpNote:HasExtendedXMP|photoshop:TextLayers"
)
ENCODED_PICTURE = re.compile(rb"""(?<=[>"'])\s*(?:/9j/|iVBORw0K)[^<"']{64,}""")
"""A JPEG or PNG in base64, under whatever name."""
SOURCE_TYPE = b"http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia"
LABEL = (
    b'<rdf:Description rdf:about="%s" xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/">'
    b"<Iptc4xmpExt:DigitalSourceType>" + SOURCE_TYPE + b"</Iptc4xmpExt:DigitalSourceType></rdf:Description>"
)
EMPTY = (
    b'<?xpacket begin="\xef\xbb\xbf" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"></rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
)


def cleaned(packet: bytes) -> bytes:
    """Without small copies of the picture, and without an orientation, since results are upright."""
    return ENCODED_PICTURE.sub(b"", _without(PICTURES + rb"|tiff:Orientation", packet.rstrip(b"\0")))


def joined(packet: bytes, more: bytes) -> bytes:
    """`packet` with the descriptions of `more`."""
    descriptions = re.search(rb"<rdf:RDF[^>]*>(.*)</rdf:RDF\s*>", more, re.DOTALL)
    return packet.replace(b"</rdf:RDF>", descriptions[1] + b"</rdf:RDF>", 1) if descriptions else packet


def labelled(packet: bytes) -> bytes:
    """With IPTC's source type for inpainting."""
    packet = _without(rb"\w+:DigitalSourceType", packet) or EMPTY
    about = re.search(rb"""rdf:about\s*=\s*["']([^"']*)""", packet)  # all descriptions must agree on it
    label = LABEL % (about[1] if about else b"")
    if end := re.search(rb"</rdf:RDF\s*>", packet):
        return packet[: end.start()] + label + packet[end.start() :]
    # A packet without properties, or one that holds other XML.
    rdf = re.search(rb"<rdf:RDF[^>]*>", EMPTY)[0] + label + b"</rdf:RDF>"  # type: ignore[index]
    head, close, tail = re.sub(rb"<rdf:RDF[^>]*/>", b"", packet).partition(b"</x:xmpmeta>")
    return head + rdf + close + tail if close else labelled(b"")


def _without(names: bytes, packet: bytes) -> bytes:
    """A property may be an element or an attribute."""
    element, attribute = rb"<(%s)\b[^>]*?(?:/>|>.*?</\1\s*>)", rb"""\s(?:%s)\s*=\s*(?:"[^"]*"|'[^']*')"""
    return re.sub(element % names + b"|" + attribute % names, b"", packet, flags=re.DOTALL)
