package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Communicator;
import io.jccl.CommunicatorBuilder;
import io.jccl.SetupException;
import io.jccl.system.programs.Hello;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.Wiring;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A secret that could be guessed is refused on every way in, and is not shown. */
class ShortSecretTest {
    private static final String FIFTEEN = "0123456789abcde";

    @Test
    void theBuilderTakesSixteenCharactersButNotFifteen() {
        assertThatThrownBy(() -> alone().secret(FIFTEEN).connect(List::of).close())
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll("JCCL_SECRET", "16 characters")
                .hasMessageNotContaining(FIFTEEN);
        try (Communicator comm = alone().secret(FIFTEEN + "f").connect(List::of)) {
            assertThat(comm.size()).isOne();
        }
    }

    @Test
    void theVariableIsRefused() throws Exception {
        assertRefused(FIFTEEN, ProcessRanks.quickCommand(Hello.class), "JCCL_SECRET");
    }

    @Test
    void theFileInTheHomeFolderIsRefused(@TempDir Path home) throws Exception {
        Path file = Files.createDirectory(home.resolve(".jccl")).resolve("secret");
        Files.setPosixFilePermissions(Files.writeString(file, FIFTEEN), PosixFilePermissions.fromString("rw-------"));
        List<String> command = ProcessRanks.quickCommand(Hello.class);
        command.add(1, "-Duser.home=" + home);
        assertRefused("", command, file.toString());
    }

    @Test
    void aJobIdThatWasWrittenByHandIsRefused() throws Exception {
        try (ProcessRanks port = new ProcessRanks()) {
            String id = "jccl1:" + FIFTEEN + "@" + port.rendezvous();
            assertThatThrownBy(() -> alone().timeout(Duration.ofSeconds(1)).connect(id))
                    .isInstanceOf(SetupException.class)
                    .hasMessageContaining("newId()");
        }
    }

    private static void assertRefused(String variable, List<String> command, String source) throws Exception {
        try (ProcessRanks job = ProcessRanks.start(1, Map.of("JCCL_SECRET", variable), command)) {
            assertThat(job.awaitExit(0)).isNotZero();
            assertThat(job.output(0))
                    .contains("SetupException", source, "16 characters")
                    .doesNotContain(FIFTEEN);
        }
    }

    private static CommunicatorBuilder alone() {
        return Wiring.SHM.builder(0).rank(0).size(1);
    }
}
