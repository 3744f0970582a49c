package io.jccl.internal.cli.launch;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * Copies one stream of one rank to its writer in whole lines. A line with a carriage return is a progress bar, so it is
 * passed on at once. The thread that reads the stream owns it.
 */
final class Relay {
    /** The relay drops this line, because the JVM has no flag that turns it off. */
    private static final byte[] INCUBATOR_WARNING =
            "WARNING: Using incubator modules: jdk.incubator.vector\n".getBytes(StandardCharsets.US_ASCII);

    private static final int MAX_LINE_BYTES = 16 << 20;

    private final OutputSink.Writer writer;
    private byte[] buffer = new byte[8192];
    private int bufferedBytes;
    private boolean showsProgress;
    private boolean awaitsWarning;

    Relay(OutputSink.Writer writer, OutputSink.Channel channel) {
        this.writer = writer;
        this.awaitsWarning = channel == OutputSink.Channel.ERRORS;
    }

    /** Returns when the stream ends. */
    void copy(InputStream from) throws IOException {
        int count;
        while ((count = from.read(buffer, bufferedBytes, buffer.length - bufferedBytes)) > 0) {
            bufferedBytes += count;
            int linesEnd = endOfWholeLines(bufferedBytes - count);
            if (awaitsWarning) {
                linesEnd -= dropWarning(linesEnd);
            }
            flush(showsProgress || bufferedBytes == MAX_LINE_BYTES ? bufferedBytes : linesEnd);
            if (bufferedBytes == buffer.length) {
                buffer = Arrays.copyOf(buffer, 2 * buffer.length);
            }
        }
        flush(bufferedBytes);
    }

    private int endOfWholeLines(int firstNewByte) {
        int end = 0;
        for (int i = firstNewByte; i < bufferedBytes; i++) {
            if (buffer[i] == '\n') {
                end = i + 1;
                showsProgress = false;
            } else if (buffer[i] == '\r') {
                showsProgress = true;
            }
        }
        return end;
    }

    /** Returns the number of bytes dropped. */
    private int dropWarning(int linesEnd) {
        int length = INCUBATOR_WARNING.length;
        for (int start = 0; start + length <= linesEnd; start++) {
            boolean startsLine = start == 0 || buffer[start - 1] == '\n';
            if (startsLine && Arrays.equals(buffer, start, start + length, INCUBATOR_WARNING, 0, length)) {
                remove(start, length);
                awaitsWarning = false;
                return length;
            }
        }
        return 0;
    }

    private void flush(int bytes) throws IOException {
        if (bytes > 0) {
            writer.write(buffer, bytes);
            remove(0, bytes);
        }
    }

    private void remove(int start, int bytes) {
        bufferedBytes -= bytes;
        System.arraycopy(buffer, start + bytes, buffer, start, bufferedBytes - start);
    }
}
