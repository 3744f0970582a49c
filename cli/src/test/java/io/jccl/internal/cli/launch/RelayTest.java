package io.jccl.internal.cli.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.internal.cli.launch.OutputSink.Channel;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RelayTest {
    private static final String WARNING = "WARNING: Using incubator modules: jdk.incubator.vector\n";

    private final ByteArrayOutputStream screen = new ByteArrayOutputStream();
    private final Console console = new Console(screen, screen, false);

    @Test
    void aLineWaitsForItsEndButProgressDoesNot() throws IOException {
        assertThat(screensAfterEach("one ", "line\nnext", "\r10%", "\r20%", "\nheld"))
                .containsExactly(
                        "",
                        "one line\n",
                        "one line\nnext\r10%",
                        "one line\nnext\r10%\r20%",
                        "one line\nnext\r10%\r20%\n",
                        "one line\nnext\r10%\r20%\nheld");
    }

    @Test
    void anotherRankStartsOnALineOfItsOwn() throws IOException {
        relay(console, 0, Channel.OUTPUT).copy(stream("\r10%"));
        relay(console, 1, Channel.ERRORS).copy(stream("trouble\n"));
        assertThat(screen.toString(UTF_8)).isEqualTo("\r10%\ntrouble\n");
    }

    @Test
    void aTagStartsEachLineAndSurvivesProgress() throws IOException {
        Console tagging = new Console(screen, screen, true);
        relay(tagging, 3, Channel.OUTPUT).copy(stream("a\r\n\n10%\r20%"));
        relay(tagging, 12, Channel.ERRORS).copy(stream("b\n"));
        assertThat(screen.toString(UTF_8)).isEqualTo("[3] a\r\n[3] \n[3] 10%\r[3] 20%\n[12] b\n");
    }

    @Test
    void onlyTheIncubatorWarningIsDropped() throws IOException {
        assertThat(screensAfterEach("note\n" + WARNING.substring(0, 9), WARNING.substring(9) + "WARNING: other\n"))
                .endsWith("note\nWARNING: other\n");
    }

    @Test
    void aLineOfAnyLengthArrives() throws IOException {
        String line = "x".repeat(17 << 20) + "\n";
        relay(console, 0, Channel.OUTPUT).copy(stream(line));
        assertThat(screen.size()).isEqualTo(line.length());
    }

    /** Returns the screen after each piece has been read, and once more after the stream's end. */
    private List<String> screensAfterEach(String... pieces) throws IOException {
        List<String> screens = new ArrayList<>();
        relay(console, 1, Channel.ERRORS).copy(new InputStream() {
            private int next;

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                if (next > 0) {
                    screens.add(screen.toString(UTF_8));
                }
                return next < pieces.length ? stream(pieces[next++]).read(into, offset, length) : -1;
            }

            @Override
            public int read() {
                throw new UnsupportedOperationException("A relay reads in bulk.");
            }
        });
        screens.add(screen.toString(UTF_8));
        return screens;
    }

    private static Relay relay(Console console, int rank, Channel channel) {
        return new Relay(console.newWriter(rank, channel), channel);
    }

    private static InputStream stream(String text) {
        return new ByteArrayInputStream(text.getBytes(UTF_8));
    }
}
