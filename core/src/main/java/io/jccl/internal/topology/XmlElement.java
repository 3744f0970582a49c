package io.jccl.internal.topology;

import java.io.StringReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.xml.XMLConstants;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** An element that knows its place in its file, for the sake of error messages. */
record XmlElement(TopologyFile file, int line, String name, Map<String, String> attributes, List<XmlElement> children) {
    private static final int DEEPEST = 64;

    /** Reads the root element that starts at or after a line. Whatever follows it, such as a prompt, is not read. */
    static XmlElement parse(TopologyFile file, int firstLine) {
        XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
        factory.setProperty(XMLInputFactory.IS_NAMESPACE_AWARE, false);
        factory.setProperty(XMLConstants.ACCESS_EXTERNAL_DTD, "");
        String text =
                String.join("\n", file.lines().subList(firstLine, file.lines().size()));
        refuseDoctype(file, firstLine);
        try {
            XMLStreamReader reader = factory.createXMLStreamReader(new StringReader(text.strip()));
            reader.nextTag();
            return read(reader, file, firstLine, 0);
        } catch (XMLStreamException e) {
            int line = e.getLocation() == null ? 0 : Math.max(0, e.getLocation().getLineNumber() - 1);
            String cause = String.valueOf(e.getMessage()).replaceFirst("(?s).*?Message: ", "");
            throw file.error(firstLine + line, "the XML is broken. " + cause);
        }
    }

    /** Returns an attribute, or nothing if it is absent. */
    String text(String attribute) {
        return attributes.getOrDefault(attribute, "");
    }

    int number(String attribute, int otherwise) {
        String text = text(attribute);
        if (!text.isEmpty() && !text.matches("-?[0-9]{1,9}")) {
            throw error("%s=\"%s\" in <%s> must be a whole number.".formatted(attribute, text, name));
        }
        return text.isEmpty() ? otherwise : Integer.parseInt(text);
    }

    List<XmlElement> children(String wanted) {
        return children.stream().filter(child -> child.name.equals(wanted)).toList();
    }

    IllegalArgumentException error(String cause) {
        return file.error(line, cause);
    }

    /** The parser would skip a DOCTYPE, and then fail with a message that hides the cause. */
    private static void refuseDoctype(TopologyFile file, int firstLine) {
        for (int line = firstLine; line < file.lines().size(); line++) {
            if (file.lines().get(line).contains("<!DOCTYPE")) {
                throw file.error(line, "a topology has no DOCTYPE, and XML entities are off.");
            }
        }
    }

    private static XmlElement read(XMLStreamReader reader, TopologyFile file, int firstLine, int depth)
            throws XMLStreamException {
        int line = firstLine + reader.getLocation().getLineNumber() - 1;
        file.requireAtMost(DEEPEST, depth, "levels of elements", line);
        String name = reader.getLocalName();
        Map<String, String> attributes = new HashMap<>();
        for (int i = 0; i < reader.getAttributeCount(); i++) {
            attributes.put(
                    reader.getAttributeLocalName(i), reader.getAttributeValue(i).strip());
        }
        List<XmlElement> children = new ArrayList<>();
        while (reader.next() != XMLStreamConstants.END_ELEMENT) {
            if (reader.isStartElement()) {
                children.add(read(reader, file, firstLine, depth + 1));
            }
        }
        return new XmlElement(file, line, name, attributes, children);
    }
}
