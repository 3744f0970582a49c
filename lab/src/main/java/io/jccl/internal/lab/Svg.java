package io.jccl.internal.lab;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** An element of an SVG drawing. A drawing is written last, when its size is known. One thread builds it. */
public final class Svg {
    private final String name;
    private final Map<String, Object> attributes = new LinkedHashMap<>();
    private final List<Svg> children = new ArrayList<>();
    private final String content;

    private Svg(String name, String content) {
        this.name = name;
        // XML has no way to escape these characters.
        this.content = content.replaceAll("[\\p{Cntrl}\\x{FFFE}\\x{FFFF}&&[^\\n]]", "?");
    }

    /** Returns the root of a new drawing, which has a white background. */
    public static Svg drawing(String styleSheet) {
        Svg root = new Svg("svg", "").set("xmlns", "http://www.w3.org/2000/svg");
        root.add("style", styleSheet);
        root.add("rect", "").set("width", "100%").set("height", "100%").set("fill", "white");
        return root;
    }

    /** Appends a child, and returns it. The content may be any text. */
    public Svg add(String element, String content) {
        children.add(new Svg(element, content));
        return children.getLast();
    }

    public Svg addText(String style, int x, int y, String text) {
        return add("text", text).set("class", style).set("x", x).set("y", y);
    }

    public Svg addRect(String style, int x, int y, int width, int height) {
        return add("rect", "")
                .set("class", style)
                .set("x", x)
                .set("y", y)
                .set("width", width)
                .set("height", height);
    }

    public Svg set(String attribute, Object value) {
        attributes.put(attribute, value);
        return this;
    }

    /** Returns the drawing whose root this is. It is all ASCII, so it stays valid in any locale's standard output. */
    public String toXml(int width, int height) {
        set("width", width).set("height", height).set("viewBox", "0 0 " + width + " " + height);
        var bytes = new ByteArrayOutputStream();
        try {
            XMLStreamWriter out = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(bytes, "US-ASCII");
            write(out);
            out.flush();
        } catch (XMLStreamException e) {
            throw new IllegalStateException(e);
        }
        return bytes.toString(StandardCharsets.US_ASCII).strip();
    }

    private void write(XMLStreamWriter out) throws XMLStreamException {
        out.writeStartElement(name);
        for (Map.Entry<String, Object> attribute : attributes.entrySet()) {
            out.writeAttribute(attribute.getKey(), attribute.getValue().toString());
        }
        out.writeCharacters(content);
        for (Svg child : children) {
            child.write(out);
        }
        out.writeEndElement();
        out.writeCharacters("\n");
    }
}
