package io.jccl.internal.ib;

import io.jccl.internal.ib.verbs.Adapter;

/**
 * A usable port of this rank.
 *
 * @param index its place among the rank's usable ports
 * @param number its number on its adapter
 */
record IbPort(int index, Adapter adapter, int number, PortInfo info) {}
