package io.jccl.internal.ib;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** Each of this transport's settings is given any text, and either takes it or says what it expects. */
class IbSettingsFuzzTest {
    static Stream<byte[]> values() {
        return Stream.of("^=mlx5_0:1,mlx5_1", "10.77.0.0/16", "fd00::/64", "AF_INET6", "0x1f", "PXB", "32 KiB")
                .map(text -> text.getBytes(UTF_8));
    }

    @MethodSource("values")
    @FuzzTest
    void setting(byte[] bytes) {
        String text = new String(bytes, UTF_8).strip();
        IbSettings settings = IbSettings.read(new IbSettings.Source() {
            @Override
            public <T> Optional<T> setting(String name, Function<String, T> parser) {
                try {
                    // The fuzzer must not choose a file to open.
                    return name.endsWith("_FILE") ? Optional.empty() : Optional.of(parser.apply(text));
                } catch (IllegalArgumentException refusal) {
                    assertThat(refusal).as(name).isNotInstanceOf(NumberFormatException.class);
                    assertThat(refusal.getMessage()).as(name).isNotBlank();
                    return Optional.empty();
                }
            }
        });
        assertThat(List.of(settings.retries(), settings.serviceLevel(), settings.timeoutExponent()))
                .allMatch(value -> value >= 0 && value < 32);
    }
}
