package io.jccl.internal.setup;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.jccl.internal.net.Addresses;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;

/**
 * The store of a torchrun job: one key in the TCPStore that its first agent runs at {@code MASTER_PORT}. A query is a
 * type byte and its arguments. A string is a 64-bit length and its bytes. Numbers are in native byte order.
 */
record TorchStore(InetSocketAddress address, Duration timeout) implements JobIdStore {
    private static final byte VALIDATE = 0;
    private static final byte SET = 1;
    private static final byte GET = 3;
    private static final byte CHECK = 5;
    private static final int MAGIC = 0x3C85F7CE;
    private static final byte KEY_EXISTS = 0;

    private static final String KEY = "/jccl/rendezvous";
    private static final int LONGEST_JOB_ID = 1024;

    /** A SET gets no answer, so the id is read back before the connection closes. */
    @Override
    public void post(String jobId) throws IOException {
        try (Socket store = connect()) {
            send(store, putString(putString(query(SET), KEY), jobId));
            get(store);
        }
    }

    @Override
    public String read() throws IOException {
        try (Socket store = connect()) {
            send(store, putString(query(CHECK).putLong(1), KEY));
            return receive(store, 1).get() == KEY_EXISTS ? get(store) : "";
        }
    }

    @Override
    public String toString() {
        return "torchrun's store at " + Addresses.format(address);
    }

    private Socket connect() throws IOException {
        int millis = Math.clamp(timeout.toMillis(), 1, Integer.MAX_VALUE);
        Socket store = new Socket();
        try {
            store.setSoTimeout(millis);
            store.setTcpNoDelay(true);
            store.connect(new InetSocketAddress(address.getHostString(), address.getPort()), millis);
            send(store, query(VALIDATE).putInt(MAGIC));
            return store;
        } catch (IOException e) {
            store.close();
            throw e;
        }
    }

    private static String get(Socket store) throws IOException {
        send(store, putString(query(GET), KEY));
        long length = receive(store, Long.BYTES).getLong();
        if (length < 0 || length > LONGEST_JOB_ID) {
            throw new ProtocolException("it does not answer as the store of PyTorch 2.2 or later does");
        }
        return US_ASCII.decode(receive(store, (int) length)).toString();
    }

    private static ByteBuffer query(byte type) {
        return ByteBuffer.allocate(2 * LONGEST_JOB_ID)
                .order(ByteOrder.nativeOrder())
                .put(type);
    }

    private static ByteBuffer putString(ByteBuffer query, String text) {
        byte[] bytes = text.getBytes(US_ASCII);
        return query.putLong(bytes.length).put(bytes);
    }

    private static void send(Socket store, ByteBuffer query) throws IOException {
        store.getOutputStream().write(query.array(), query.arrayOffset(), query.position());
    }

    private static ByteBuffer receive(Socket store, int length) throws IOException {
        byte[] bytes = new byte[length];
        new DataInputStream(store.getInputStream()).readFully(bytes);
        return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    }
}
