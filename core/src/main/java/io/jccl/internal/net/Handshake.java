package io.jccl.internal.net;

import io.jccl.spi.Credentials;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Arrays;

/**
 * One side of the challenge and response that opens every connection. It does no I/O, and belongs to the thread that
 * does. Three messages of fixed size pass:
 *
 * <ol>
 *   <li>server: magic, wire version, nonce;
 *   <li>client: magic, wire version, nonce, its id, and a proof over all of that;
 *   <li>server: its own proof, or zeros to say no. So a stranger never sees anything derived from the secret.
 * </ol>
 */
public final class Handshake {
    /** Changes whenever anything that ranks send each other does. */
    public static final int WIRE_VERSION = 3;

    /** How long a server waits for a client's proof. A client that was merely paused connects again. */
    public static final Duration PATIENCE = Duration.ofSeconds(10);

    private static final int MAGIC = 0x4A43434C;
    private static final int NONCE_BYTES = 16;
    private static final int GREETING_BYTES = 2 * Integer.BYTES + NONCE_BYTES;
    private static final int PROOF_BYTES = 32;
    private static final int CLIENT_ID_AT = 1 + 2 * GREETING_BYTES;
    private static final byte[] NOTHING = {};

    private enum State {
        AWAITING_GREETING,
        AWAITING_CLIENT_PROOF,
        AWAITING_SERVER_PROOF,
        PROVED,
        REFUSED
    }

    private final Credentials credentials;
    private final byte[] greeting;
    /** What both proofs sign: the prover's side, the server's greeting, the client's, and the client's id. */
    private final ByteBuffer transcript = ByteBuffer.allocate(CLIENT_ID_AT + Long.BYTES);

    private State state;

    private Handshake(Credentials credentials, State state, long clientId) {
        this.credentials = credentials;
        this.state = state;
        byte[] nonce = new byte[NONCE_BYTES];
        new SecureRandom().nextBytes(nonce);
        greeting = ByteBuffer.allocate(GREETING_BYTES)
                .putInt(MAGIC)
                .putInt(WIRE_VERSION)
                .put(nonce)
                .array();
        transcript.putLong(CLIENT_ID_AT, clientId);
    }

    /** Returns the accepting side. */
    public static Handshake server(Credentials credentials) {
        return new Handshake(credentials, State.AWAITING_CLIENT_PROOF, 0);
    }

    /** Returns the connecting side, which names itself or a link by {@code clientId}. */
    public static Handshake client(Credentials credentials, long clientId) {
        return new Handshake(credentials, State.AWAITING_GREETING, clientId);
    }

    /** Returns what to send as soon as the connection is made. */
    public byte[] opening() {
        return state == State.AWAITING_CLIENT_PROOF ? greeting.clone() : NOTHING;
    }

    /** Returns the size of the next message to read, or 0 when the handshake is over. */
    public int expectedBytes() {
        return switch (state) {
            case AWAITING_GREETING -> GREETING_BYTES;
            case AWAITING_CLIENT_PROOF -> GREETING_BYTES + Long.BYTES + PROOF_BYTES;
            case AWAITING_SERVER_PROOF -> PROOF_BYTES;
            case PROVED, REFUSED -> 0;
        };
    }

    /**
     * Takes the next message, and returns the reply.
     *
     * @throws ProtocolException if the other side is no rank of this job; the message says what it is
     */
    public byte[] accept(byte[] message) throws ProtocolException {
        State awaited = state;
        state = State.REFUSED;
        return switch (awaited) {
            case AWAITING_GREETING -> answerGreeting(message);
            case AWAITING_CLIENT_PROOF -> verifyClient(message);
            case AWAITING_SERVER_PROOF -> verifyServer(message);
            case PROVED, REFUSED -> throw new IllegalStateException("The handshake is over.");
        };
    }

    /** Returns whether the other side has proved the secret. */
    public boolean isProved() {
        return state == State.PROVED;
    }

    /** Returns the client's id, which can be trusted once the handshake has succeeded. */
    public long clientId() {
        return transcript.getLong(CLIENT_ID_AT);
    }

    private byte[] answerGreeting(byte[] message) throws ProtocolException {
        checkVersion(message);
        transcript.put(1, message).put(1 + GREETING_BYTES, greeting);
        state = State.AWAITING_SERVER_PROOF;
        return ByteBuffer.allocate(GREETING_BYTES + Long.BYTES + PROOF_BYTES)
                .put(greeting)
                .putLong(clientId())
                .put(proof('C'))
                .array();
    }

    private byte[] verifyClient(byte[] message) throws ProtocolException {
        checkVersion(message);
        int proofAt = message.length - PROOF_BYTES;
        transcript.put(1, greeting).put(1 + GREETING_BYTES, message, 0, proofAt);
        if (!MessageDigest.isEqual(proof('C'), Arrays.copyOfRange(message, proofAt, message.length))) {
            return new byte[PROOF_BYTES];
        }
        state = State.PROVED;
        return proof('S');
    }

    private byte[] verifyServer(byte[] message) throws ProtocolException {
        if (!MessageDigest.isEqual(proof('S'), message)) {
            throw new ProtocolException("it belongs to another job, or JCCL_SECRET differs between the ranks");
        }
        state = State.PROVED;
        return NOTHING;
    }

    private byte[] proof(char side) {
        return credentials.sign(transcript.put(0, (byte) side).array());
    }

    private static void checkVersion(byte[] message) throws ProtocolException {
        ByteBuffer fields = ByteBuffer.wrap(message);
        if (fields.getInt() != MAGIC) {
            throw new ProtocolException("it does not speak JCCL's protocol");
        }
        int version = fields.getInt();
        if (version != WIRE_VERSION) {
            throw new ProtocolException("it speaks wire version " + version + " and this rank " + WIRE_VERSION
                    + "; all ranks need the same release of JCCL");
        }
    }
}
