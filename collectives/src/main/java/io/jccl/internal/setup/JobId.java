package io.jccl.internal.setup;

import io.jccl.SetupException;
import io.jccl.internal.net.Addresses;
import io.jccl.internal.net.Secrets;
import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** All that a rank needs to find and enter a job, as one string. */
public record JobId(InetSocketAddress rendezvous, String secret) {
    private static final Pattern FORMAT =
            Pattern.compile("jccl1:([0-9a-f]{" + Secrets.MIN_CHARACTERS + ",})@(.+:[0-9]+)");

    public static JobId decode(String id) {
        Matcher parts = FORMAT.matcher(id.strip());
        try {
            if (parts.matches()) {
                return new JobId(Addresses.parse(parts.group(2)), parts.group(1));
            }
        } catch (IllegalArgumentException damaged) {
            // Reported below, without the id, which may hold most of a secret.
        }
        throw new SetupException("This is no job id. Pass the whole string that newId() returned.");
    }

    public String encode() {
        return "jccl1:" + secret + "@" + Addresses.format(rendezvous);
    }

    @Override
    public String toString() {
        return "the job at " + Addresses.format(rendezvous);
    }
}
