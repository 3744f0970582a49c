package io.jccl.internal.setup;

import io.jccl.AllGather;
import io.jccl.SetupException;
import io.jccl.internal.util.Formats;
import io.jccl.spi.Credentials;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An all-gather that also compares the ranks' secrets. Without it, ranks with different secrets would only see their
 * connections close. Outsiders may read the strings, so each carries only 16 bits of a hash of the secret.
 */
public record SecretCheck(AllGather allGather, int rank, Credentials secret) implements AllGather {
    private static final Pattern MARKED = Pattern.compile("(.*)#([0-9]{1,9})#([0-9a-f]{4})", Pattern.DOTALL);

    @Override
    public List<String> exchange(String mine) throws Exception {
        String fingerprint = secret.token("fingerprint").substring(0, 4);
        List<String> all = new ArrayList<>();
        List<Integer> differing = new ArrayList<>();
        for (String text : allGather.exchange(mine + "#" + rank + "#" + fingerprint)) {
            Matcher parts = MARKED.matcher(text);
            // A string without the suffix is damaged or from another release, which its reader reports.
            boolean marked = parts.matches();
            all.add(marked ? parts.group(1) : text);
            if (marked && !parts.group(3).equals(fingerprint)) {
                differing.add(Integer.valueOf(parts.group(2)));
            }
        }
        if (!differing.isEmpty()) {
            throw new SetupException("The secret of rank " + rank + " differs from that of "
                    + Formats.ranks(differing.stream().sorted().toList())
                    + ". Give all ranks the same JCCL_SECRET, or copy ~/.jccl/secret to every host.");
        }
        return all;
    }
}
