package io.jccl.internal.ib;

import static io.jccl.internal.ib.FakeJob.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.SetupException;
import io.jccl.internal.topology.Distance;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IbSettingsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "mlx5 | mlx5_1:1 mlx5_1:2 mlx5_10:1",
                "mlx5_1 | mlx5_1:1 mlx5_1:2 mlx5_10:1",
                "=mlx5_1 | mlx5_1:1 mlx5_1:2",
                "mlx5_1:2,irdma | mlx5_1:2 irdma0:1",
                "^mlx5_1 | irdma0:1",
                "^=mlx5_1:1,irdma0 | mlx5_1:2 mlx5_10:1",
                "=mlx5_1::3:0, | mlx5_1:1 mlx5_1:2"
            })
    void adaptersAreNamedAsInNccl(String text, String passing) {
        HcaFilter filter = settings("NCCL_IB_HCA=" + text).adapters();
        assertThat(Stream.of("mlx5_1:1", "mlx5_1:2", "mlx5_10:1", "irdma0:1").filter(port -> {
                    String[] parts = port.split(":", -1);
                    return filter.mayPass(parts[0]) && filter.passes(parts[0], Integer.parseInt(parts[1]));
                }))
                .containsExactly(passing.split(" ", -1));
    }

    @Test
    void numbersAreReadAsInCAndALongTimeoutIsEndless() {
        IbSettings settings = settings("NCCL_IB_TC=0x6a", "NCCL_IB_SL=010", "NCCL_IB_TIMEOUT=32");
        assertThat(settings.trafficClass()).isEqualTo(106);
        assertThat(settings.serviceLevel()).isEqualTo(8);
        assertThat(settings.timeoutExponent()).isZero();
        assertThat(settings("JCCL_NET_GDR_READ_LIMIT=32K").gpuReadLimitBytes()).isEqualTo(32_768);
    }

    @ParameterizedTest
    @CsvSource({"0, LOC", "pix, PIX", "2, PXB", "PHB, NODE", "5, SYS"})
    void theGpuDirectLevelIsANameOrAnOldNumber(String text, Distance level) {
        assertThat(settings("NCCL_NET_GDR_LEVEL=" + text).gpuDirectLevel()).isEqualTo(level);
    }

    @ParameterizedTest
    @CsvSource({
        "IB_HCA, mlx5_0:one, =mlx5_0:1",
        "IB_HCA, =^mlx5_0, ^mlx5_4",
        "IB_HCA, ^, ^mlx5_4",
        "IB_HCA, ',', ^mlx5_4",
        "IB_RETRY_CNT, 8, from 0 to 7",
        "IB_SL, high, from 0 to 15",
        "IB_GID_INDEX, -2, from -1 to 255",
        "IB_ADDR_FAMILY, 4, AF_INET6",
        "IB_ADDR_RANGE, 10.4.0.0, 10.4.0.0/16",
        "IB_ADDR_RANGE, 10/8, 10.4.0.0/16",
        "IB_ADDR_RANGE, 10.4.0.0/33, 10.4.0.0/16",
        "IB_ADDR_RANGE, 10.4.0.256/8, 10.4.0.0/16",
        "IB_ADDR_RANGE, fd00::/129, 10.4.0.0/16",
        "IB_ADDR_RANGE, fd00:::1/64, 10.4.0.0/16",
        "IB_ADDR_RANGE, node1/8, 10.4.0.0/16",
        "IB_PKEY, -1, from 0 to 65535",
        "NET_GDR_LEVEL, NVL, PXB",
        "NET_GDR_READ_LIMIT, -1, 32K"
    })
    void aBadValueIsNamedWithWhatWasExpected(String name, String value, String advice) {
        assertThatThrownBy(() -> settings("JCCL_" + name + "=" + value))
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll("JCCL_" + name, advice);
    }
}
