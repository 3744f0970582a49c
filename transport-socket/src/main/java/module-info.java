/** The transport through TCP. */
module io.jccl.transport.socket {
    requires io.jccl;
    requires io.netty.buffer;
    requires io.netty.common;
    requires io.netty.transport;

    provides io.jccl.spi.TransportProvider with
            io.jccl.internal.socket.SocketProvider;
}
