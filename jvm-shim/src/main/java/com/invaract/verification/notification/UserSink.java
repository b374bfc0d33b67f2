package com.invaract.verification.notification;

import com.invaract.verification.bridge.Core;
import com.invaract.verification.bridge.Message;
import com.invaract.verification.notification.Routes.BadSink;
import java.lang.reflect.InvocationTargetException;
import java.util.Map;
import java.util.Objects;

/** A user's own sink, whose exceptions may quote its properties and so its secrets. */
final class UserSink implements NotificationSink {
  private final NotificationSink sink;
  private final Map<String, String> properties;

  private UserSink(NotificationSink sink, Map<String, String> properties) {
    this.sink = sink;
    this.properties = properties;
  }

  static UserSink load(Message route) throws BadSink {
    String named = route.text("origin") + ": the sink " + route.text("class");
    Map<String, String> properties = route.textsByName("properties");
    NotificationSink sink;
    try {
      sink =
          find(route.text("class"))
              .asSubclass(NotificationSink.class)
              .getConstructor()
              .newInstance();
    } catch (ClassNotFoundException e) {
      throw new BadSink(
          named + " is not on the class path", "Correct its name, or add its jar to the job.");
    } catch (InvocationTargetException | LinkageError e) {
      String cause = describe(e.getCause() == null ? e : e.getCause(), properties);
      throw new BadSink(
          named + " cannot be made: " + cause, "Correct the class, or add the jars that it needs.");
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw new BadSink(
          named + " is not a NotificationSink that Invaract can make",
          "Make it a public class that implements "
              + NotificationSink.class.getName()
              + ", with a public constructor that has no arguments.");
    }
    try {
      sink.configure(properties);
    } catch (Exception | LinkageError | AssertionError e) {
      throw new BadSink(
          named + " refuses its properties: " + describe(e, properties),
          "Correct the sink's properties.");
    }
    return new UserSink(sink, properties);
  }

  @Override
  public void publish(NotificationEvent event) throws Undelivered {
    try {
      sink.publish(event);
    } catch (Exception | LinkageError e) {
      throw new Undelivered(describe(e, properties));
    }
  }

  @Override
  public void flush() throws Undelivered {
    try {
      sink.flush();
    } catch (Exception | LinkageError e) {
      throw new Undelivered(describe(e, properties));
    }
  }

  private static Class<?> find(String name) throws ClassNotFoundException {
    try {
      return Class.forName(name, false, Thread.currentThread().getContextClassLoader());
    } catch (ClassNotFoundException e) {
      return Class.forName(name, false, UserSink.class.getClassLoader());
    }
  }

  /** Returns what the core says may be shown of a failure. */
  private static String describe(Throwable failure, Map<String, String> properties) {
    String message = Objects.requireNonNullElse(failure.getMessage(), "");
    Map<String, ?> facts =
        Map.of("class", failure.getClass().getName(), "message", message, "properties", properties);
    return Core.bundled().ask("sinkFailure", facts).text("cause");
  }
}
