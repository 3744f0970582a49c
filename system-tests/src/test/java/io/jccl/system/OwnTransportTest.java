package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.spi.TransportProvider;
import io.jccl.system.programs.QueueProvider;
import io.jccl.system.support.ProcessRanks;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OwnTransportTest {
    @Test
    void aTransportOnTheClassPathServesByItsNameWithItsOwnSettingAndCost(@TempDir Path folder) throws Exception {
        Path services = Files.createDirectories(folder.resolve("META-INF/services"));
        Files.writeString(services.resolve(TransportProvider.class.getName()), QueueProvider.class.getName());
        List<String> command = ProcessRanks.quickCommand(QueueProvider.class);
        int classPath = command.indexOf("-cp") + 1;
        command.set(classPath, command.get(classPath) + File.pathSeparator + folder);

        assertThat(ProcessRanks.run(1, Map.of("JCCL_TRANSPORT", "queue"), command))
                .containsExactly("queue to 2 [6]\n".repeat(3));

        // Only a ring sends to a single peer. It wins where each further message is expensive.
        assertThat(ProcessRanks.run(1, Map.of("JCCL_TRANSPORT", "queue", "JCCL_QUEUE_MESSAGE_MICROS", "100"), command))
                .containsExactly("queue to 1 [6]\n".repeat(3));
    }
}
