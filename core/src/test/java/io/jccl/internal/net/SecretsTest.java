package io.jccl.internal.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SecretsTest {
    @TempDir
    Path home;

    @Test
    void racingRanksMakeOneOwnerOnlySecret() throws IOException {
        List<CompletableFuture<String>> ranks = Stream.generate(
                        () -> CompletableFuture.supplyAsync(() -> Secrets.inHome(home), Thread::startVirtualThread))
                .limit(16)
                .toList();
        assertThat(ranks.stream().map(CompletableFuture::join).distinct())
                .singleElement()
                .asString()
                .hasSize(64);
        assertThat(home.resolve(".jccl").toFile().list()).containsExactly("secret");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(home.resolve(".jccl/secret"))))
                .isEqualTo("rw-------");
    }

    @Test
    void aFileThatOthersCanReadIsRefused() throws IOException {
        String secret = Secrets.inHome(home);
        Files.setPosixFilePermissions(home.resolve(".jccl/secret"), PosixFilePermissions.fromString("rw-r-----"));
        assertThatThrownBy(() -> Secrets.inHome(home))
                .hasMessageContaining("chmod 600")
                .hasMessageNotContaining(secret);
    }
}
