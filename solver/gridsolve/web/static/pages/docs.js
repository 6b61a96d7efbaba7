// The API's reference, drawn from its OpenAPI description.

import { byId, fill, html, withCode } from "../dom.js";

const api = await (await fetch("/openapi.json")).json();

const nameOf = (reference) => reference.split("/").at(-1);
const resolved = (schema) => (schema.$ref ? api.components.schemas[nameOf(schema.$ref)] : schema);
const bodyOf = (message) => resolved(message.content["application/json"].schema);

function typeOf(schema) {
  if (schema.$ref) return nameOf(schema.$ref);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  return schema.maximum === undefined ? schema.type : `${schema.type}, ${schema.minimum} to ${schema.maximum}`;
}

function table(title, rows) {
  const row = ([name, type, text]) =>
    html(
      "tr",
      {},
      html("td", {}, html("code", {}, name)),
      html("td", { class: "note" }, type),
      html("td", {}, withCode(text ?? "")),
    );
  return rows.length > 0 && [html("h3", {}, title), html("table", { class: "rows fields-of" }, rows.map(row))];
}

function inputRow(name, schema, required) {
  const fallback = schema.default ? `, by default ${schema.default}` : "";
  return [name, typeOf(schema) + (required ? ", required" : fallback), schema.description];
}

function answerTables(title, schema) {
  const fields = Object.entries(schema.properties);
  const inner = new Set(
    fields
      .map(([, field]) => field.items ?? field)
      .filter((field) => field.$ref)
      .map(resolved),
  );
  return [
    table(
      title,
      fields.map(([name, field]) => [name, typeOf(field), field.description]),
    ),
    [...inner].map((part) => answerTables(part.title, part)),
  ];
}

function curl(method, { security, "x-example": { address, body } }) {
  return [
    `curl '${location.origin}${address}'`,
    security && "-H 'Authorization: Bearer TOKEN'",
    body ? `--json '${JSON.stringify(body)}'` : method === "post" && "-X POST",
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

function route(path, method, operation) {
  const { description, parameters = [], requestBody, responses, security } = operation;
  const body = requestBody ? bodyOf(requestBody) : { properties: {} };
  const [[status, success], ...refusals] = Object.entries(responses);
  return html(
    "details",
    { class: "card" },
    html(
      "summary",
      {},
      html("code", {}, `${method.toUpperCase()} ${path}`),
      html("p", { class: "note" }, withCode(description)),
    ),
    security && html("p", {}, withCode("Needs the header `Authorization: Bearer TOKEN`, with your seat's token.")),
    html("h3", {}, "Example"),
    html("pre", {}, curl(method, operation)),
    table(
      "Parameters",
      parameters.map(({ name, schema, required }) => inputRow(name, schema, required)),
    ),
    table(
      "Body",
      Object.entries(body.properties).map(([name, field]) => inputRow(name, field, body.required.includes(name))),
    ),
    answerTables(`Answer (${status})`, bodyOf(success)),
    table(
      'Refusals, as {"error": "…"}',
      refusals.map(([code, refusal]) => [code, "", refusal.description]),
    ),
  );
}

const routes = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => route(path, method, operation)),
);
fill(byId("routes"), routes);
