package io.jccl.internal.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.internal.cli.launch.RendezvousHost.HostInfo;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RendezvousHostTest {
    private static final HostInfo BEHIND_A_JUMP_HOST = new HostInfo("other", false, "203.0.113.9 5000 203.0.113.2 22");

    @ParameterizedTest
    @CsvSource({
        "203.0.113.9 5000 203.0.113.1 22, 203.0.113.1",
        "127.0.0.1 5000 127.0.0.1 22, first",
        "fe80::2%absent 5000 fe80::1%absent 22, first",
        "UNKNOWN 65535 UNKNOWN 65535, first",
        "'', first"
    })
    void theAddressThatSshReachedServesIfOtherHostsCanUseIt(String connection, String expected) {
        assertThat(RendezvousHost.choose(List.of(new HostInfo("first", false, connection), BEHIND_A_JUMP_HOST)))
                .isEqualTo(expected);
    }

    @Test
    void theLauncherIsNotMistakenForItsJumpHost() {
        assertThat(RendezvousHost.choose(List.of(new HostInfo("localhost", true, ""), BEHIND_A_JUMP_HOST)))
                .isEqualTo(Login.ownHostName());
    }

    @Test
    void aJobOnOneHostStaysOnLoopback() {
        assertThat(RendezvousHost.choose(List.of(BEHIND_A_JUMP_HOST))).isEqualTo("127.0.0.1");
    }
}
