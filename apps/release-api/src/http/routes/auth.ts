import { z } from "zod";
import { limitingAttempts } from "../../auth/attempts.js";
import { type Client, clientOf } from "../../auth/client.js";
import { hashPassword, verifyPassword } from "../../auth/passwords.js";
import { type RegistrationPolicy, register } from "../../auth/registration.js";
import { invalid, refuse } from "../../failures/refusal.js";
import type { User } from "../../model/records.js";
import type { Controller } from "../../rollout/controller.js";
import { rememberPlace } from "../../store/places.js";
import { now } from "../../store/schema.js";
import { issueToken, revokeTokens, userOfToken } from "../../store/tokens.js";
import { deleteUser, findUserRow, getUser, updateUser } from "../../store/users.js";
import { forbidden, tokenOf } from "../access.js";
import type { Api } from "../api.js";
import { filled, username } from "../input.js";
import { empty, userSchema, userView } from "../views.js";

const password = filled.max(1024);
const optionalName = z.string().max(150).default("");
const token = z.object({ token: z.string() });

const registration = z.object({
  username: username.regex(
    /^[\w.@+-]+$/,
    "Enter a valid username. This value may contain only letters, numbers and @/./+/-/_ characters.",
  ),
  password,
  email: z
    .string()
    .max(254)
    .regex(/^([^\s@]+@[^\s@]+)?$/, "Enter a valid email address.")
    .default(""),
  first_name: optionalName,
  last_name: optionalName,
});

export function authRoutes(api: Api, { store }: Controller, policy: RegistrationPolicy): void {
  const { db } = store;
  const isPasswordOf = (name: string, guess: string, client: Client): Promise<boolean> =>
    limitingAttempts(db, name, client, async () =>
      verifyPassword(guess, (await findUserRow(db, name))?.password),
    );

  /** The caller, or the user whom an administrator names. */
  const subjectOf = async (caller: User, named: string): Promise<string> => {
    if (named === "" || named === caller.username) return caller.username;
    if (!caller.isAdmin) throw forbidden();
    return (await getUser(db, named)).username;
  };

  api.post("/v2/auth/register", {
    schema: {
      summary: "Register a user; the first is the administrator",
      "x-access": "anyone",
      body: registration,
      response: { 201: userSchema },
    },
    async handler(request, reply) {
      const [token, client] = [tokenOf(request), clientOf(request)];
      const caller = { token, client, user: await userOfToken(db, token) };
      return reply.code(201).send(userView(await register(store, policy, request.body, caller)));
    },
  });

  api.post("/v2/auth/login", {
    schema: {
      summary: "Get a token",
      "x-access": "anyone",
      body: z.object({ username, password }),
      response: { 200: token },
    },
    async handler(request) {
      const [{ body }, client] = [request, clientOf(request)];
      if (!(await isPasswordOf(body.username, body.password, client)))
        throw invalid("non_field_errors", "Unable to log in with provided credentials.");
      await rememberPlace(db, body.username, client.place);
      await updateUser(db, body.username, { last_login: now() });
      return { token: await issueToken(db, body.username) };
    },
  });

  api.get("/v2/auth/whoami", {
    schema: { summary: "The caller", "x-access": "user", response: { 200: userSchema } },
    handler: async ({ user }) => userView(user),
  });

  api.post("/v2/auth/passwd", {
    schema: {
      summary: "Change a password, which revokes the user's other tokens",
      "x-access": "user",
      body: z.object({
        password: z.string().max(1024).default(""),
        new_password: password,
        username: optionalName,
      }),
      response: { 200: empty },
    },
    async handler(request, reply) {
      const { user, body } = request;
      const name = await subjectOf(user, body.username);
      const isReset = user.isAdmin && body.username !== "" && body.password === "";
      if (!isReset && name === user.username && !(await isPasswordOf(name, body.password, clientOf(request))))
        throw refuse(401, "Current password does not match");
      await updateUser(db, name, { password: await hashPassword(body.new_password) });
      await revokeTokens(db, name, tokenOf(request));
      return reply.send();
    },
  });

  api.post("/v2/auth/tokens", {
    schema: {
      summary: "Revoke a user's tokens, or everyone's, and get a new one",
      "x-access": "user",
      body: z.object({ username: optionalName, all: z.boolean().default(false) }),
      response: { 200: token },
    },
    async handler({ user, body }) {
      if (body.all && !user.isAdmin) throw forbidden();
      const name = await subjectOf(user, body.username);
      await revokeTokens(db, body.all ? null : name);
      return { token: await issueToken(db, name) };
    },
  });

  api.delete("/v2/auth/cancel", {
    schema: {
      summary: "Delete a user",
      "x-access": "user",
      body: z.object({ username: optionalName }),
      response: { 204: empty },
    },
    async handler({ user, body }, reply) {
      await deleteUser(store, await subjectOf(user, body.username));
      return reply.code(204).send();
    },
  });
}
