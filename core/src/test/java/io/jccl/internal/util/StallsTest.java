package io.jccl.internal.util;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class StallsTest {
    @Test
    void waitsHaveTheirDocumentedLengthUnlessATestShortensThem() {
        assertThat(Stalls.scaled(Duration.ofSeconds(90))).hasSeconds(90);
        assertThat(Stalls.TIME_TO_WARN).hasMinutes(1);
    }
}
