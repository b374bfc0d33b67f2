package com.invaract.sparkadapter.sandbox;

import com.invaract.sparkadapter.compat.CallStack;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.nio.channels.ServerSocketChannel;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;

/** Stops each connection, apart from those between Spark's own parts and those that fetch jars. */
final class Network {
  /** These reach the job's own Python or R, at ports that the JVM is told of. */
  private static final List<String> BRIDGES =
      List.of("py4j.", "org.apache.spark.api.", "org.apache.spark.sql.execution.python.");

  /** What can lie between a caller and its socket. */
  private static final List<String> PLUMBING =
      List.of("java.", "javax.", "jdk.", "sun.", "scala.", Network.class.getPackageName());

  private static final Set<Object> SERVERS = Collections.newSetFromMap(new WeakHashMap<>());

  private Network() {}

  static synchronized void listen(Call call) {
    SERVERS.add(call.self);
  }

  static void connect(Call call) throws IOException {
    InetAddress host = call.argument(InetAddress.class);
    // The overloads without one lead to that which has it.
    if (host == null) {
      return;
    }
    int port = call.argument(Integer.class);
    List<String> frames = CallStack.qualifiedFrames();
    String caller =
        frames.stream()
            .filter(
                it -> PLUMBING.stream().noneMatch(it::startsWith) && !it.contains(".CallStack."))
            .findFirst()
            .orElse("");
    boolean isLocal = host.isLoopbackAddress() || NetworkInterface.getByInetAddress(host) != null;
    boolean isOwn = isLocal && (isListening(port) || BRIDGES.stream().anyMatch(caller::startsWith));
    if (!isOwn && frames.stream().noneMatch(it -> it.startsWith("org.apache.ivy."))) {
      String what =
          "a connection to " + new InetSocketAddress(host, port).getHostString() + ":" + port;
      Notes.add("stopped", what);
      throw new ConnectException("Invaract's preflight stopped " + what);
    }
  }

  private static synchronized boolean isListening(int port) {
    return SERVERS.stream()
        .map(Network::socketOf)
        .filter(Objects::nonNull)
        .anyMatch(it -> !it.isClosed() && it.getLocalPort() == port);
  }

  private static ServerSocket socketOf(Object server) {
    try {
      return server instanceof ServerSocket
          ? (ServerSocket) server
          : ((ServerSocketChannel) server).socket();
    } catch (UnsupportedOperationException unixDomain) {
      return null;
    }
  }
}
