package io.jccl.internal.ib;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IbMessageTest {
    @ParameterizedTest
    @ValueSource(longs = {20, 1L << 31, 1L << 32, 5L << 40})
    void countsSurviveTheWrapOfTheirLowBits(long count) {
        IbMessage message = new IbMessage(MemorySegment.ofArray(new byte[IbMessage.HEADER_BYTES]));
        message.begin(IbMessage.EAGER, count + 1).setSlot(count - 1, 0, 0, 0);
        for (long near : new long[] {count - LinkMemory.WINDOW, count + LinkMemory.WINDOW}) {
            assertThat(message.released(near)).isEqualTo(count + 1);
            assertThat(message.slot(near)).isEqualTo(count - 1);
        }
    }
}
