package com.invaract.sparkadapter.sandbox;

import java.lang.reflect.Array;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Objects;

/** Makes objects of an interface that do nothing. */
final class Inert {
  /** Gives the results of some methods. */
  @FunctionalInterface
  interface Results {
    /** Returns null for a method that it leaves alone. */
    Object of(Method method, Object[] arguments) throws Exception;
  }

  private Inert() {}

  /** Any other method gives zero, false or null. */
  static <T> T of(Class<T> type, Results results) {
    InvocationHandler handler =
        (self, method, arguments) -> {
          if (method.getDeclaringClass() == Object.class) {
            return method.getName().equals("equals")
                ? (Object) (self == arguments[0])
                : method.invoke(type);
          }
          Object result = results.of(method, arguments);
          Class<?> returned = method.getReturnType();
          return result == null && returned.isPrimitive() && returned != void.class
              ? Array.get(Array.newInstance(returned, 1), 0)
              : result;
        };
    return type.cast(
        Proxy.newProxyInstance(
            Objects.requireNonNullElse(type.getClassLoader(), Inert.class.getClassLoader()),
            new Class<?>[] {type},
            handler));
  }
}
