package io.jccl.internal.socket;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.jccl.internal.net.Handshake;
import io.jccl.spi.Credentials;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.EOFException;
import java.net.ProtocolException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.provider.MethodSource;

/** A data connection, on each side, is sent any bytes in pieces of any size by someone without the secret. */
class HandshakeHandlerFuzzTest {
    private static final Credentials SECRET = Credentials.of("secret");
    /** The longest of the handshake's messages, and the most that either side reads in all. */
    private static final int HELLO_BYTES = 64;

    static List<byte[]> hellos() throws ProtocolException {
        byte[] greeting = Handshake.server(SECRET).opening();
        return List.of(
                "POST / HTTP/1.1\r\n\r\n".repeat(4).getBytes(StandardCharsets.US_ASCII),
                greeting,
                Handshake.client(SECRET, 1).accept(greeting));
    }

    @Test
    void aSilentStrangerIsDropped() {
        EmbeddedChannel channel = new EmbeddedChannel(new HandshakeHandler(Handshake.server(SECRET)));
        channel.advanceTimeBy(Handshake.PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
        assertThat(channel.isOpen()).isTrue();
        channel.runScheduledPendingTasks();
        assertThat(channel.isOpen()).isFalse();
        channel.finishAndReleaseAll();
    }

    @MethodSource("hellos")
    @FuzzTest
    void aStrangerGetsNoStream(byte[] bytes) {
        for (Handshake side : List.of(Handshake.server(SECRET), Handshake.client(SECRET, 1))) {
            HandshakeHandler handler = new HandshakeHandler(side);
            EmbeddedChannel channel = new EmbeddedChannel(handler);
            SplittableRandom cuts = new SplittableRandom(Arrays.hashCode(bytes));
            int at = 0;
            while (at < bytes.length && channel.isOpen()) {
                assertThat(at).as("bytes taken from a stranger so far").isLessThan(HELLO_BYTES);
                int count = Math.min(bytes.length - at, cuts.nextInt(1, 2 * HELLO_BYTES));
                channel.writeInbound(Unpooled.copiedBuffer(bytes, at, count));
                at += count;
            }
            assertThat(channel.isOpen() && at >= HELLO_BYTES)
                    .as("still open after a whole hello")
                    .isFalse();
            channel.finishAndReleaseAll();
            assertThat(side.isProved()).isFalse();
            assertThat(handler.outcome().exceptionNow()).isInstanceOfAny(ProtocolException.class, EOFException.class);
        }
    }
}
