package io.jccl.internal.cuda;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Reference;
import java.util.Collections;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Makes real native calls to a stand-in for the driver, which records its arguments. */
class DriverCallsTest {
    private static final int RESULT = -700;

    private long[] received = {};

    @Test
    void argumentsArriveInOrderAndTheResultKeepsItsSign() throws ReflectiveOperationException {
        try (Arena arena = Arena.ofConfined()) {
            assertThat(driver(5, arena).call(DriverFunction.COPY, 1, -2, 1L << 40, 4, 5))
                    .isEqualTo(RESULT);
            assertThat(received).containsExactly(1, -2, 1L << 40, 4, 5);

            DriverCalls launcher = driver(4, arena);
            try {
                assertThat(launcher.launch(7, 8, 256, 9, new long[] {42}, true)).isEqualTo(RESULT);
                assertThat(received[1]).isEqualTo(7);
                MemorySegment configuration =
                        MemorySegment.ofAddress(received[0]).reinterpret(56);
                assertThat(configuration.toArray(JAVA_INT))
                        .startsWith(8, 1, 1, 256, 1, 1, 0, 0, 9, 0)
                        .endsWith(1, 0);
            } finally {
                Reference.reachabilityFence(launcher);
            }

            MemorySegment handle = MemorySegment.ofArray(new byte[Context.HANDLE_BYTES]);
            DriverCalls calls = driver(1, arena);
            assertThat(calls.openHandle(handle)).isEqualTo(RESULT);
            assertThat(received).containsExactly(calls.output().address());
        }
    }

    private DriverCalls driver(int arguments, Arena arena) throws ReflectiveOperationException {
        MethodHandle record = MethodHandles.lookup()
                .bind(this, "record", MethodType.methodType(int.class, long[].class))
                .asCollector(long[].class, arguments);
        MemoryLayout[] layouts = Collections.nCopies(arguments, JAVA_LONG).toArray(MemoryLayout[]::new);
        MemorySegment stub = Linker.nativeLinker().upcallStub(record, FunctionDescriptor.of(JAVA_INT, layouts), arena);
        return new DriverCalls(_ -> Optional.of(stub));
    }

    int record(long[] arguments) {
        received = arguments;
        return RESULT;
    }
}
