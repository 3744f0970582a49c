package io.jccl.internal.ib.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FaultTest {
    @ParameterizedTest
    @CsvSource({
        "12, 129, false, 'JCCL_IB_RETRY_CNT (completion status 12, vendor error 0x81)'",
        "4, 0, false, JCCL_NET_GDR_LEVEL=LOC (completion status 4)",
        "5, 0, true, was closed",
        "99, 0, false, log (completion status 99)"
    })
    void aStatusIsGivenInWordsAndAsItsNumber(int status, int vendorError, boolean mayBeOrderly, String description) {
        Fault fault = Fault.ofCompletion(status, vendorError);
        assertThat(fault.description()).contains(description);
        assertThat(fault.mayBeOrderly()).isEqualTo(mayBeOrderly);
    }
}
