package io.jccl.internal.cli.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One end of the connection between a launcher and an agent. A message is one line: a marker, its type, and JSON. The
 * marker tells messages from whatever a login script prints. One thread receives; any may send.
 */
final class AgentChannel {
    private static final String MARKER = "jccl-agent/1 ";
    private static final Pattern MESSAGE = Pattern.compile(MARKER + "(\\w+) (.*)", Pattern.DOTALL);
    private static final Map<String, Class<?>> TYPES = Arrays.stream(AgentMessage.class.getPermittedSubclasses())
            .collect(Collectors.toUnmodifiableMap(Class::getSimpleName, type -> type));
    private static final Gson JSON = new Gson();

    private final BufferedReader in;
    private final OutputStream out;
    private long sent;

    AgentChannel(InputStream in, OutputStream out) {
        this.in = new BufferedReader(new InputStreamReader(in, UTF_8));
        this.out = out;
    }

    /** Returns false if the other end has gone. The receiving thread then sees the end of its input. */
    boolean send(AgentMessage message) {
        return sendText(MARKER + message.getClass().getSimpleName() + " " + JSON.toJson(message));
    }

    synchronized boolean sendText(String line) {
        try {
            out.write((line + "\n").getBytes(UTF_8));
            out.flush();
            sent++;
            return true;
        } catch (IOException gone) {
            return false;
        }
    }

    /** Returns how many lines have been sent. It waits for a send that is in progress. */
    synchronized long sent() {
        return sent;
    }

    /** Returns the next message, or null once the connection has ended. Other lines go to the consumer. */
    @Nullable
    AgentMessage receive(Consumer<String> otherLines) {
        try {
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                Matcher parts = MESSAGE.matcher(line);
                Class<?> type = parts.find() ? TYPES.get(parts.group(1)) : null;
                if (type != null) {
                    return (AgentMessage) JSON.fromJson(parts.group(2), type);
                }
                otherLines.accept(line);
            }
            return null;
        } catch (IOException | JsonParseException closed) {
            return null;
        }
    }

    /** Closes on another thread, because closing blocks while a sender is stuck. */
    void closeOutput() {
        Thread.ofVirtual().start(() -> {
            try {
                out.close();
            } catch (IOException gone) {
                // The other end has closed first.
            }
        });
    }
}
