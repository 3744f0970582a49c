package io.jccl.internal.cli.launch;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * Carries one stream of one rank to its audience in whole lines. A line with a carriage return in it shows progress, so
 * it is passed on as it comes. The stream's own thread owns it.
 */
final class Relay {
    /** The JVM has no flag that turns this off. */
    private static final byte[] INCUBATOR_WARNING =
            "WARNING: Using incubator modules: jdk.incubator.vector\n".getBytes(StandardCharsets.US_ASCII);

    private static final int MAX_LINE_BYTES = 16 << 20;

    private final OutputSink.Voice voice;
    private byte[] held = new byte[8192];
    private int heldBytes;
    private boolean showsProgress;
    private boolean awaitsWarning;

    Relay(OutputSink.Voice voice, OutputSink.Channel channel) {
        this.voice = voice;
        this.awaitsWarning = channel == OutputSink.Channel.ERRORS;
    }

    /** Returns when the stream ends. */
    void carry(InputStream from) throws IOException {
        int count;
        while ((count = from.read(held, heldBytes, held.length - heldBytes)) > 0) {
            heldBytes += count;
            int linesEnd = endOfWholeLines(heldBytes - count);
            if (awaitsWarning) {
                linesEnd -= dropWarning(linesEnd);
            }
            pass(showsProgress || heldBytes == MAX_LINE_BYTES ? heldBytes : linesEnd);
            if (heldBytes == held.length) {
                held = Arrays.copyOf(held, 2 * held.length);
            }
        }
        pass(heldBytes);
    }

    private int endOfWholeLines(int firstNewByte) {
        int end = 0;
        for (int i = firstNewByte; i < heldBytes; i++) {
            if (held[i] == '\n') {
                end = i + 1;
                showsProgress = false;
            } else if (held[i] == '\r') {
                showsProgress = true;
            }
        }
        return end;
    }

    /** Returns the number of bytes dropped. */
    private int dropWarning(int linesEnd) {
        int length = INCUBATOR_WARNING.length;
        for (int start = 0; start + length <= linesEnd; start++) {
            boolean startsLine = start == 0 || held[start - 1] == '\n';
            if (startsLine && Arrays.equals(held, start, start + length, INCUBATOR_WARNING, 0, length)) {
                remove(start, length);
                awaitsWarning = false;
                return length;
            }
        }
        return 0;
    }

    private void pass(int bytes) throws IOException {
        if (bytes > 0) {
            voice.write(held, bytes);
            remove(0, bytes);
        }
    }

    private void remove(int start, int bytes) {
        heldBytes -= bytes;
        System.arraycopy(held, start + bytes, held, start, heldBytes - start);
    }
}
