package io.jccl.internal.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AddressesTest {
    @ParameterizedTest
    @ValueSource(strings = {"node07:29400", "127.0.0.1:1", "[::1]:65535", "[fe80::1%eth0]:80"})
    void roundTrips(String text) {
        assertThat(Addresses.format(Addresses.parse(text))).isEqualTo(text);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "node07", ":80", "node07:", "node07:0", "node07:65536", "node07:http", "::1:80"})
    @ValueSource(strings = {"[]:80", "[[node07]]:80", "[node07:80"})
    void refuses(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> Addresses.parse(text));
    }
}
