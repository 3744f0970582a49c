/** Makes the page and the CSV of {@code jccl report} from untrusted text. It uses spec, report and parse. */
@NullMarked
package io.jccl.internal.bench.page;

import org.jspecify.annotations.NullMarked;
