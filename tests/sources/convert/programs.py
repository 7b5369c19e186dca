"""A small program in each language, with the headings that it should get. "" stands for code between definitions."""

PROGRAMS = {
    "a.py": (
        'import os\n\n# Seconds.\nTIMEOUT = 30\n"""How long to wait."""\n\n'
        '@cache\ndef größe(x):\n    """Doc\n    ~~~~\n    """\n'
        "    inner = 1\n\nclass Cart(Base):\n    size = 1\n\n    # Sums.\n    @property\n    def total(self): ...\n"
        '    @total.setter\n    def total(self, x): ...\n    last = 2\n\nif __name__ == "__main__":\n    run()\n',
        ["TIMEOUT", "größe", "Cart", "Cart.total", "Cart", ""],
    ),
    "broken.py": ("def first():\n    return 1 +* 2)\n\ndef second():\n    print 'old'\n", ["first", "second"]),
    "a.js": (
        "const fs = require('fs');\n/** Pays. */\nexport async function pay(x) {\n  const y = 1;\n}\n"
        "export const refund = (x) => {\n  const z = 2;\n};\nclass Cart {\n  add(x) {}\n}\n"
        "Cart.prototype.clear = function () {};\nexports.send = function () {};\n"
        "(function () {\n  var local = 1;\n  function hidden() {}\n})();\n",
        ["pay", "refund", "Cart", "Cart.add", "Cart.clear", "send", "", "hidden"],
    ),
    "a.ts": (
        "export interface User {\n  id: number;\n}\ntype Id = string;\nenum Tone { A }\n@Injectable()\n"
        "export class Api<T> {\n  @Get()\n  list(): T[] { return []; }\n}\n",
        ["User", "Id", "Tone", "Api", "Api.list"],
    ),
    "a.tsx": ("export const Button = () => <b>{1}</b>;\nfunction Page() { return <p/>; }\n", ["Button", "Page"]),
    "a.go": (
        "package a\n\n// Limit caps it.\nconst Limit = 5\n\ntype Server struct {\n\tport int\n}\n\n"
        "func (s *Server) Start() error {\n\tvar x = 1\n}\n\nfunc New() *Server { return nil }\n",
        ["Limit", "Server", "Server.Start", "New"],
    ),
    "a.rs": (
        "use std::io;\nconst MAX: u8 = 3;\n/// A cart.\n#[derive(Debug)]\npub struct Cart<T> { n: T }\n"
        "fn main() {}\nimpl<T> Display for Cart<T> {\n    fn fmt(&self) {}\n}\n",
        ["MAX", "Cart", "main", "Cart", "Cart.fmt"],
    ),
    "A.java": (
        "package a;\n/** Doc. */\n@Service\npublic class Cart {\n  int n = 1;\n  Cart() {}\n  @Override\n"
        "  public List<String> items() { return null; }\n  enum Kind { A }\n}\n",
        ["Cart", "Cart.Cart", "Cart.items", "Cart.Kind"],
    ),
    "a.c": (
        "#include <a.h>\n#define MAX 3\nstruct point {\n  int x;\n};\ntypedef struct {\n  int y;\n} size;\n"
        "static char *\nname_of(struct point *p) {\n  int n = 0;\n}\n",
        ["MAX", "point", "size", "name_of"],
    ),
    "a.cpp": (
        "namespace n {\nclass Cart {\n  int size() const { return 1; }\n};\ntemplate <class T>\nT& Cart::get() {}\n}\n",
        ["Cart", "Cart.size", "Cart::get"],
    ),
    "A.cs": (
        "namespace N {\n  public class Cart {\n    /// <summary>Adds.</summary>\n    [Obsolete]\n"
        "    public void Add(int x) {}\n  }\n}\n",
        ["Cart", "Cart.Add"],
    ),
    "a.rb": (
        "module Shop\n  class Cart < Base\n    # Adds.\n    def add!(x)\n      y = 1\n    end\n"
        "    def self.make; end\n  end\nend\n",
        ["Shop", "Shop.Cart", "Shop.Cart.add!", "Shop.Cart.make"],
    ),
    "a.php": ("<?php\nclass Cart {\n  public function add($x) {}\n}\nfunction pay() {}\n", ["Cart", "Cart.add", "pay"]),
    "a.sh": ("#!/bin/sh\nset -e\ndeploy() {\n  echo hi\n}\ndeploy\n", ["deploy", ""]),
    "a.kt": ("class Cart {\n    fun add(x: Int) {\n    }\n}\nval LIMIT = 3\n", ["Cart", "Cart.add", "LIMIT"]),
    "a.swift": ("struct Cart {\n  func add(x: Int) {}\n}\nfunc pay() -> Int { 1 }\n", ["Cart", "Cart.add", "pay"]),
    "a.scala": ("object Shop {\n  def pay(x: Int) = x\n}\n", ["Shop", "Shop.pay"]),
    "a.lua": ("local function pay(x)\nend\nfunction M.add(x)\nend\n", ["pay", "M.add"]),
    "a.sql": ("-- People.\nCREATE TABLE app.users (\n  id int\n);\nCREATE VIEW v AS SELECT 1;\n", ["app.users", "v"]),
    "a.tf": (
        'resource "aws_s3_bucket" "logs" {\n  versioning {\n    enabled = true\n  }\n}\nvariable "zone" {}\n',
        ["resource.aws_s3_bucket.logs", "variable.zone"],
    ),
    "a.toml": ('x = """\n[not]\n"""\n# Lints.\n[tool.ruff]\na = [\n[1, 2]\n]\n[[bin]]\nb = 1\n', ["tool.ruff", "bin"]),
    "Makefile": ("CC := gcc\n\n# Tests.\ntest: build\n\tpytest\n\nbuild:\n\tcc a.c\n", ["test", "build"]),
    "compose.yaml": (
        "# Café ☕\nservices:\n  web:\n    image: w\n  # The database.\n  db:\n    ports:\n      - 5432\nname: shop\n",
        ["services", "services.web", "services.db", ""],
    ),
    "cluster.yaml": (
        "kind: Service\nmetadata:\n  name: pay\n---\nkind: Deployment\nmetadata:\n  name: pay\nspec:\n  replicas: 2\n",
        ["Service pay", "Deployment pay"],
    ),
    "helm.yaml": (
        "{{- if .on }}\nspec:\n  image: {{ .image }}:{{ .tag }}\n{{- end }}\nenv:\n  a: 1\n",
        ["spec", "env"],
    ),
    "broken.yaml": ("web:\n  a: b: c\n  d: 1\ndb:\n  port: 1\n", ["web", "db"]),
    "play.yml": ("- name: Install\n  apt: nginx\n- hosts: all\n  become: true\n", ["[Install]", "[1]"]),
    "a.jsonc": (
        '{\n\t"name": "\\ud83d\\ude00 //",\n\t// Tasks.\n'
        '\t"scripts": {\n\t\t"test": "jest"\n\t},\n\t"files": ["a"]\n}\n',
        ["scripts", ""],
    ),
    "a.css": ("a { color: red }\n", []),
}
