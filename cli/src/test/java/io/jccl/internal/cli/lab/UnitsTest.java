package io.jccl.internal.cli.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UnitsTest {
    @ParameterizedTest
    @CsvSource({"100Gbit, 12.5", "1gbit, 0.125", "100 Gb/s, 12.5", "40Gbps, 5", "12.5GB/s, 12.5", "119MB, 0.119"})
    void ratesAreInBitsOrBytes(String text, double gigabytesPerSecond) {
        assertThat(Units.rate(text)).isCloseTo(gigabytesPerSecond, within(1e-9));
    }

    @ParameterizedTest
    @CsvSource({"5us, 5", "0, 0", "600ns, 0.6", ".5ms, 500", "2 s, 2e6"})
    void timesHaveUnits(String text, double micros) {
        assertThat(Units.time(text)).isCloseTo(micros, within(1e-9));
    }

    @ParameterizedTest
    @CsvSource({"1, 1", "2.5, 2.5", "4:1, 4", "3 : 2, 1.5"})
    void ratiosMayHaveAColon(String text, double quotient) {
        assertThat(Units.ratio(text)).isEqualTo(quotient);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "0.5", "1:4", "4:0", "0:0", "4:", "4:1:1", "NaN", "Infinity"})
    void ratiosUnderOneOrMalformedAreRefused(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Units.ratio(text))
                .withMessageContaining("\"" + text + "\" is no ratio");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "5", "-1us", "0Gbit", "100G", "NaN"})
    void anythingElseIsRefused(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> Units.rate(text));
        assertThatIllegalArgumentException().isThrownBy(() -> Units.time(text));
    }
}
