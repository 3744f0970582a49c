package io.jccl.internal.cli.launch;

import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** The launcher's standard output and error, on which ranks never share a line. Any thread may call it. */
public final class Console implements OutputSink {
    private final OutputStream out;
    private final OutputStream err;
    private final boolean tagsRanks;
    private @Nullable TaggingWriter unfinishedLine;
    private long finishedWrites;

    Console(OutputStream out, OutputStream err, boolean tagsRanks) {
        this.out = out;
        this.err = err;
        this.tagsRanks = tagsRanks;
    }

    /**
     * Returns a console on the file descriptors themselves, because {@code System.out} hides that a pipe has closed.
     */
    public static Console ofThisProcess(boolean tagsRanks) {
        return new Console(
                new FileOutputStream(FileDescriptor.out), new FileOutputStream(FileDescriptor.err), tagsRanks);
    }

    @Override
    public Writer newWriter(int rank, Channel channel) {
        return new TaggingWriter(channel == Channel.OUTPUT ? out : err, tagsRanks ? "[" + rank + "] " : "");
    }

    @Override
    public synchronized long finishedWrites() {
        return finishedWrites;
    }

    /** Returns the writer for the messages of ssh and of the login shell on a host. */
    Writer newWriter(String host) {
        return new TaggingWriter(err, "[" + host + "] ");
    }

    void printMessage(String message) throws IOException {
        byte[] line = ("jccl: " + message + "\n").getBytes(Charset.defaultCharset());
        new TaggingWriter(err, "").write(line, line.length);
    }

    private final class TaggingWriter implements Writer {
        private final OutputStream stream;
        private final byte[] tag;
        private byte lastByte;

        TaggingWriter(OutputStream stream, String tag) {
            this.stream = stream;
            this.tag = tag.getBytes(StandardCharsets.US_ASCII);
        }

        /** Starts a new line if another writer has left one unfinished. */
        @Override
        public void write(byte[] text, int length) throws IOException {
            synchronized (Console.this) {
                TaggingWriter interrupted = unfinishedLine;
                unfinishedLine = text[length - 1] == '\n' ? null : this;
                if (!equals(interrupted)) {
                    lastByte = '\n';
                    if (interrupted != null) {
                        interrupted.stream.write('\n');
                    }
                }
                if (tag.length == 0) {
                    stream.write(text, 0, length);
                } else {
                    tagged(text, length).writeTo(stream);
                }
                finishedWrites++;
            }
        }

        /** A progress line overwrites its tag at each carriage return, so it gets a new one. */
        private ByteArrayOutputStream tagged(byte[] text, int length) {
            ByteArrayOutputStream tagged = new ByteArrayOutputStream(length + tag.length);
            for (int i = 0; i < length; i++) {
                if (lastByte == '\n' || (lastByte == '\r' && text[i] != '\n')) {
                    tagged.writeBytes(tag);
                }
                lastByte = text[i];
                tagged.write(lastByte);
            }
            return tagged;
        }
    }
}
