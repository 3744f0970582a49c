package io.jccl.internal.util;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UnitsTest {
    @ParameterizedTest
    @CsvSource({"0,0", "8,8", "8B,8", "1.5k,1536", "8 M,8388608", "8MB,8388608", "8MiB,8388608", "4G,4294967296"})
    void sizesAreInPowersOf1024(String text, long bytes) {
        assertThat(Units.parseBytes(text)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-8", "8Q", "M", "1e3", "8iB", "99999999999999999999G"})
    void refusesWhatIsNoSize(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Units.parseBytes(text))
                .withMessageContaining(text);
    }

    @ParameterizedTest
    @CsvSource({"512, 512 B", "1024, 1 KiB", "1468006, 1.4 MiB", "68719476736, 64 GiB"})
    void sizesArePrintedShort(long bytes, String text) {
        assertThat(Units.size(bytes)).isEqualTo(text);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1500ms", "90s", "10m"})
    void aDurationIsPrintedAsItIsWritten(String text) {
        assertThat(Units.duration(Units.parseDuration(text))).isEqualTo(text);
    }

    @ParameterizedTest
    @CsvSource({
        "100Gbit, 12.5",
        "1gbit, 0.125",
        "100 Gb/s, 12.5",
        "40Gbps, 5",
        "12.5GB/s, 12.5",
        "119MB, 0.119",
        "8bit, 1e-9"
    })
    void ratesAreInBitsOrBytes(String text, double gigabytesPerSecond) {
        assertThat(Units.parseRate(text)).isCloseTo(gigabytesPerSecond, within(1e-9));
    }

    @ParameterizedTest
    @CsvSource({"5us, 5", "0, 0", "600ns, 0.6", ".5ms, 500", "2 s, 2e6", "3µs, 3"})
    void timesHaveUnits(String text, double micros) {
        assertThat(Units.parseMicros(text)).isCloseTo(micros, within(1e-9));
    }

    @ParameterizedTest
    @CsvSource({"1, 1", "2.5, 2.5", "4:1, 4", "3 : 2, 1.5"})
    void ratiosMayHaveAColon(String text, double quotient) {
        assertThat(Units.parseRatio(text)).isEqualTo(quotient);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "0.5", "1:4", "4:0", "0:0", "4:", "4:1:1", "NaN", "Infinity"})
    void ratiosUnderOneOrMalformedAreRefused(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Units.parseRatio(text))
                .withMessageContaining("\"" + text + "\" is no ratio");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "5", "-1us", "5m", "0Gbit", "100G", "NaN"})
    void anythingElseIsRefused(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> Units.parseRate(text));
        assertThatIllegalArgumentException().isThrownBy(() -> Units.parseMicros(text));
    }
}
