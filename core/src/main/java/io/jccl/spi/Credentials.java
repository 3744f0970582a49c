package io.jccl.spi;

import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** A secret that can sign messages, but cannot be read back. Immutable. */
public final class Credentials {
    private static final String MAC = "HmacSHA256";

    private final byte[] key;

    private Credentials(byte[] key) {
        this.key = key;
    }

    /** Wraps a secret, which is not empty. */
    public static Credentials of(String secret) {
        return new Credentials(secret.getBytes(StandardCharsets.UTF_8));
    }

    /** Returns credentials for one purpose, so that a signature made for another purpose is useless. */
    public Credentials derive(String purpose) {
        return of(token(purpose));
    }

    /** Returns the secret of the {@linkplain #derive derived} credentials, which does not give this one away. */
    public String token(String purpose) {
        return HexFormat.of().formatHex(sign(("derive " + purpose).getBytes(StandardCharsets.UTF_8)));
    }

    /** Returns a message's HMAC-SHA256 under the secret. Sign only with {@linkplain #derive derived} credentials. */
    public byte[] sign(byte[] message) {
        try {
            Mac mac = Mac.getInstance(MAC);
            mac.init(new SecretKeySpec(key, MAC));
            return mac.doFinal(message);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every JDK must offer " + MAC, e);
        }
    }
}
