package io.jccl.internal.socket;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.net.InetSocketAddress;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.util.Objects;

/**
 * Switches a connection within one host to Reno. Nothing can congest there, but BBR still paces each packet by a timer,
 * which can halve the rate. Reno does not pace, and needs no privilege.
 */
final class CongestionControl {
    private static final int IPPROTO_TCP = 6;
    private static final int TCP_CONGESTION = 13;
    private static final int ADDRESS_BYTES = 128;
    private static final int PORT_OFFSET = 2;
    private static final String UNPACED = "reno";

    private CongestionControl() {}

    /** Does nothing without native access, or where the system refuses. The connection works all the same. */
    static void disablePacingIfLocal(SocketChannel socket) throws IOException {
        if (CongestionControl.class.getModule().isNativeAccessEnabled()
                && socket.getLocalAddress() instanceof InetSocketAddress own
                && socket.getRemoteAddress() instanceof InetSocketAddress peer
                && (peer.getAddress().isLoopbackAddress() || peer.getAddress().equals(own.getAddress()))) {
            try (Arena arena = Arena.ofConfined()) {
                switchToReno(own.getPort(), peer.getPort(), arena);
            } catch (Error e) {
                throw e;
            } catch (Throwable unavailable) {
                // The connection is only slower without it.
            }
        }
    }

    /** Java has no such option and hides the descriptor, so this finds the descriptor by the socket's two ports. */
    private static void switchToReno(int ownPort, int peerPort, Arena arena) throws Throwable {
        MethodHandle getOwnName = function("getsockname", JAVA_INT, ADDRESS, ADDRESS);
        MethodHandle getPeerName = function("getpeername", JAVA_INT, ADDRESS, ADDRESS);
        for (String name : Objects.requireNonNullElse(new File("/proc/self/fd").list(), new String[0])) {
            int descriptor = Integer.parseInt(name);
            if (port(getOwnName, descriptor, arena) == ownPort && port(getPeerName, descriptor, arena) == peerPort) {
                var _ = (int) function("setsockopt", JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT)
                        .invokeExact(
                                descriptor, IPPROTO_TCP, TCP_CONGESTION, arena.allocateFrom(UNPACED), UNPACED.length());
            }
        }
    }

    private static int port(MethodHandle getName, int descriptor, Arena arena) throws Throwable {
        MemorySegment address = arena.allocate(ADDRESS_BYTES, Long.BYTES);
        int status = (int) getName.invokeExact(descriptor, address, arena.allocateFrom(JAVA_INT, ADDRESS_BYTES));
        return status == 0 ? address.get(JAVA_CHAR.withOrder(ByteOrder.BIG_ENDIAN), PORT_OFFSET) : -1;
    }

    private static MethodHandle function(String name, MemoryLayout... parameters) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(
                linker.defaultLookup().findOrThrow(name), FunctionDescriptor.of(JAVA_INT, parameters));
    }
}
