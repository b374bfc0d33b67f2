package com.invaract.sparkadapter.sandbox;

import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.stream.Stream;

/** One call of a method that the sandbox has a hook in. */
final class Call {
  /** The method that this thread is about to enter on a hook's behalf. */
  private static final ThreadLocal<String> PROCEEDING = new ThreadLocal<>();

  final Class<?> owner;
  final String method;
  final Object self;
  final Object[] arguments;

  private final String descriptor;
  private Object[] answer;

  /** Takes what {@link Weaver}'s code passes. */
  Call(Object[] parts) {
    owner = (Class<?>) parts[0];
    method = (String) parts[1];
    descriptor = (String) parts[2];
    self = parts[3];
    arguments = (Object[]) parts[4];
  }

  /** Returns null if the method is to run as it is. */
  Object[] serve(Hooks.Handler handler) throws Throwable {
    if ((method + descriptor).equals(PROCEEDING.get())) {
      PROCEEDING.remove();
      return null;
    }
    try {
      handler.handle(this);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
    return answer;
  }

  /** Has the method return this, and not run. */
  void answer(Object value) {
    answer = new Object[] {value};
  }

  /** Runs the method now, with the arguments as they are now, and has it return its result. */
  Object proceed() throws ReflectiveOperationException {
    for (Method own : owner.getDeclaredMethods()) {
      if (own.getName().equals(method)
          && MethodType.methodType(own.getReturnType(), own.getParameterTypes())
              .toMethodDescriptorString()
              .equals(descriptor)) {
        own.setAccessible(true);
        PROCEEDING.set(method + descriptor);
        answer(own.invoke(self, arguments));
        return answer[0];
      }
    }
    throw new NoSuchMethodException(method);
  }

  /** Returns the first argument of this type, or null. Their positions differ between versions. */
  <T> T argument(Class<T> type) {
    return Stream.of(arguments).filter(type::isInstance).map(type::cast).findFirst().orElse(null);
  }

  /** Finds a class of the same library, which may have a loader of its own. */
  Class<?> sibling(String name) throws ClassNotFoundException {
    return Class.forName(name, true, owner.getClassLoader());
  }
}
