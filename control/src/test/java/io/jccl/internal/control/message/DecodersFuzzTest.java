package io.jccl.internal.control.message;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.jccl.SetupException;
import io.jccl.internal.control.Invitation;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.provider.MethodSource;

/** Any bytes either decode to something that can be written and read again, or get the documented exception. */
class DecodersFuzzTest {
    private static final String PREFIX = "jccl1-invitation:";

    static Stream<byte[]> messages() {
        return Samples.messages().stream().map(MessageCodec::encode);
    }

    static Stream<byte[]> invitations() {
        String text = new Invitation("key", List.of(Samples.PEER), "terms").encode();
        String body = text.substring(PREFIX.length());
        return Stream.of(Base64.getUrlDecoder().decode(body), body.getBytes(StandardCharsets.ISO_8859_1));
    }

    @Test
    void everyKindOfMessageReadsBack() {
        for (ControlMessage message : Samples.messages()) {
            assertThat(MessageCodec.decode(MessageCodec.encode(message)))
                    .usingRecursiveComparison()
                    .isEqualTo(message);
        }
    }

    @MethodSource("messages")
    @FuzzTest
    void message(byte[] bytes) {
        Allocation.assertInProportion(bytes.length, () -> {
            ControlMessage message;
            try {
                message = MessageCodec.decode(bytes);
            } catch (UncheckedIOException documented) {
                return;
            }
            // A string or an address has several spellings, so the bytes may shrink once.
            byte[] written = MessageCodec.encode(message);
            ControlMessage again = MessageCodec.decode(written);
            assertThat(MessageCodec.encode(again)).isEqualTo(written);
            ControlMessage body = message instanceof ControlMessage.Envelope envelope ? envelope.body() : message;
            if (!(body instanceof ControlMessage.Gather)) {
                assertThat(again).isEqualTo(message);
            }
        });
    }

    @MethodSource("invitations")
    @FuzzTest
    void invitation(byte[] bytes) {
        readInvitation(PREFIX + Base64.getUrlEncoder().encodeToString(bytes));
        readInvitation(PREFIX + new String(bytes, StandardCharsets.ISO_8859_1));
    }

    private static void readInvitation(String text) {
        Allocation.assertInProportion(text.length(), () -> {
            Invitation invitation;
            try {
                invitation = Invitation.decode(text);
            } catch (SetupException documented) {
                assertThat(documented).hasNoCause().hasMessageStartingWith("The invitation is damaged.");
                return;
            }
            assertThat(invitation.key()).isNotEmpty();
            assertThat(invitation.contacts()).isNotEmpty();
            assertThat(Invitation.decode(invitation.encode())).isEqualTo(invitation);
        });
    }
}
