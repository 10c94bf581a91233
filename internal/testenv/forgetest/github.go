package forgetest

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"stepwatch/internal/forge"
)

type githubServer struct {
	*model
	description *description
	app         githubApp
}

// GitHub starts a server that answers as GitHub Enterprise does, within the limits of github.com.
// Its repository is private. Where OpenAPIVariable is set, it fails the test for a
// request, or an answer of its own, that GitHub's OpenAPI description does not allow.
func GitHub(t testing.TB) *Site {
	g := &githubServer{model: newModel(t, forge.GitHub), description: githubDescription(t)}
	g.webhook = g.announce
	const repo = "/repos/{owner}/{repo}"
	for route, handle := range map[string]handler{
		"GET /user":             g.self,
		"GET /users/{username}": g.userNamed,
		"GET " + repo:           g.repository,
		"GET " + repo + "/collaborators/{username}/permission": g.permission,
		"GET " + repo + "/activity":                            g.activity,
		"GET " + repo + "/issues":                              g.listIssues,
		"POST " + repo + "/issues":                             g.createIssue,
		"GET " + repo + "/issues/{issue_number}":               g.onTopic(g.issue),
		"PATCH " + repo + "/issues/{issue_number}":             g.onTopic(g.editIssue),
		"GET " + repo + "/issues/{issue_number}/comments":      g.listComments,
		"POST " + repo + "/issues/{issue_number}/comments":     g.onTopic(g.createComment),
		"GET " + repo + "/issues/comments":                     g.listComments,
		"PATCH " + repo + "/issues/comments/{comment_id}":      g.changeComment,
		"DELETE " + repo + "/issues/comments/{comment_id}":     g.changeComment,
		"GET " + repo + "/pulls/{pull_number}":                 g.getPull,
		"GET " + repo + "/commits/{commit_sha}/pulls":          g.pullsOfCommit,
		"GET " + repo + "/commits/{ref}/statuses":              g.listStatuses,
		"POST " + repo + "/statuses/{sha}":                     g.createStatus,
	} {
		g.route(route, g.limited(handle))
	}
	g.serveApp()
	return g.Site
}

func (g *githubServer) route(route string, handle handler) {
	method, path, _ := strings.Cut(route, " ")
	g.serve(method+" /api/v3"+path, func(x *exchange) (int, any) {
		status, answer := handle(x)
		for _, fault := range g.description.check(method, path, x, status, answer) {
			g.t.Errorf("%s: %s", route, fault)
		}
		return status, answer
	})
}

func (g *githubServer) limited(handle handler) handler {
	return func(x *exchange) (int, any) {
		if x.user.ID == 0 || g.app.expired(tokenOf(x.Request), g.now()) {
			return refuse(http.StatusUnauthorized, "Bad credentials")
		}
		if end, out := g.exhausted("requests", x.user, 5000, time.Hour); out {
			x.headers.Set("X-RateLimit-Remaining", "0")
			x.headers.Set("X-RateLimit-Reset", strconv.FormatInt(end.Unix(), 10))
			return refuse(http.StatusForbidden, "API rate limit exceeded")
		}
		if x.Method != http.MethodGet {
			end, out := g.exhausted("writes a minute", x.user, 80, time.Minute)
			if !out {
				end, out = g.exhausted("writes an hour", x.user, 500, time.Hour)
			}
			if out {
				g.retryAfter(x, end)
				return refuse(http.StatusForbidden, "You have exceeded a secondary rate limit")
			}
		}
		switch {
		case x.PathValue("repo") != "" && x.PathValue("owner")+"/"+x.PathValue("repo") != Repository:
			return refuse(http.StatusNotFound, "Not Found")
		case utf8.RuneCountInString(x.text("body")) > 65536, utf8.RuneCountInString(x.text("title")) > 256, utf8.RuneCountInString(x.text("description")) > 140:
			return refuse(http.StatusUnprocessableEntity, "Validation Failed: too long")
		}
		return handle(x)
	}
}

func (g *githubServer) onTopic(handle func(*exchange, *topic) (int, any)) handler {
	return func(x *exchange) (int, any) {
		number := x.number("issue_number")
		if found := cmp.Or(g.find(forge.Thread{Number: number}), g.find(forge.Thread{Number: number, Pull: true})); found != nil {
			return handle(x, found)
		}
		return refuse(http.StatusNotFound, "Not Found")
	}
}

func githubUser(user forge.User) object { return object{"id": user.ID, "login": user.Login} }

func (g *githubServer) repository(*exchange) (int, any) {
	return http.StatusOK, object{"id": 1, "full_name": Repository, "default_branch": "main"}
}

func (g *githubServer) permission(x *exchange) (int, any) {
	for account, level := range map[Account]string{g.Bot: "admin", g.Maintainer: "write", g.Stranger: "read"} {
		if account.Login == x.PathValue("username") {
			return http.StatusOK, object{"permission": level, "user": githubUser(account.User)}
		}
	}
	return refuse(http.StatusNotFound, "Not Found")
}

func (g *githubServer) activity(x *exchange) (int, any) {
	var pushes []object
	for _, pull := range g.topics {
		if pull.Pull && "refs/heads/"+pull.branch == x.query("ref") {
			pushes = append(pushes, object{"after": pull.head, "timestamp": pull.pushed})
		}
	}
	return x.page(pushes, 30)
}

func (g *githubServer) address(of *topic) string {
	if of.Pull {
		return fmt.Sprintf("%s/pull/%d", g.URL(), of.Number)
	}
	return fmt.Sprintf("%s/issues/%d", g.URL(), of.Number)
}

// topicFields are what issues and pull requests share.
func (g *githubServer) topicFields(of *topic) object {
	labels := []object{}
	for _, name := range of.labels {
		labels = append(labels, object{"name": name})
	}
	fields := object{"number": of.Number, "title": of.title, "body": of.body, "html_url": g.address(of), "labels": labels, "user": githubUser(of.author), "state": "open"}
	if of.closed {
		fields["state"] = "closed"
	}
	return fields
}

func (g *githubServer) issueFields(of *topic) object {
	fields := g.topicFields(of)
	fields["updated_at"] = of.updated
	if of.Pull {
		fields["pull_request"] = object{"html_url": g.address(of)}
	}
	return fields
}

func (g *githubServer) issue(_ *exchange, of *topic) (int, any) {
	fields := g.issueFields(of)
	// GitHub goes on naming the closer after an issue is reopened.
	if of.closedBy.ID != 0 {
		fields["closed_by"] = githubUser(of.closedBy)
	}
	return http.StatusOK, fields
}

func (g *githubServer) listIssues(x *exchange) (int, any) {
	var issues []object
	for _, issue := range g.topics {
		if (!issue.closed || x.query("state") == "all") && cmp.Or(x.query("creator"), issue.author.Login) == issue.author.Login {
			issues = append(issues, g.issueFields(issue))
		}
	}
	if x.query("direction") != "asc" {
		slices.Reverse(issues)
	}
	return x.page(issues, 30)
}

func (g *githubServer) createIssue(x *exchange) (int, any) {
	issue := g.addTopic(&topic{title: x.text("title"), body: x.text("body"), author: x.user})
	labels, _ := x.fields["labels"].([]any)
	for _, label := range labels {
		issue.labels = append(issue.labels, fmt.Sprint(label))
	}
	return http.StatusCreated, g.issueFields(issue)
}

func (g *githubServer) editIssue(x *exchange, issue *topic) (int, any) {
	issue.title, issue.body = cmp.Or(x.text("title"), issue.title), cmp.Or(x.text("body"), issue.body)
	if state := x.text("state"); state == "closed" && !issue.closed {
		issue.closed, issue.closedBy = true, x.user
	} else if state == "open" {
		issue.closed = false
	}
	return g.issue(x, issue)
}

func (g *githubServer) commentFields(of *note) object {
	return object{
		"id": of.id, "body": of.body, "user": githubUser(of.author), "created_at": of.created, "updated_at": of.updated,
		"html_url": fmt.Sprintf("%s#issuecomment-%d", g.address(of.topic), of.id),
	}
}

func (g *githubServer) listComments(x *exchange) (int, any) {
	var comments []object
	for _, comment := range g.notes {
		if cmp.Or(x.number("issue_number"), comment.topic.Number) == comment.topic.Number && comment.updated.After(x.time("since")) {
			comments = append(comments, g.commentFields(comment))
		}
	}
	return x.page(comments, 30)
}

func (g *githubServer) createComment(x *exchange, on *topic) (int, any) {
	return http.StatusCreated, g.commentFields(g.addNote(on, x.user, x.text("body"), false))
}

func (g *githubServer) changeComment(x *exchange) (int, any) {
	index := slices.IndexFunc(g.notes, func(n *note) bool { return n.id == int64(x.number("comment_id")) })
	if index < 0 {
		return refuse(http.StatusNotFound, "Not Found")
	}
	if x.Method == http.MethodDelete {
		g.notes = slices.Delete(g.notes, index, index+1)
		return http.StatusNoContent, nil
	}
	g.notes[index].body, g.notes[index].updated = x.text("body"), g.now()
	return http.StatusOK, g.commentFields(g.notes[index])
}

func (g *githubServer) pullFields(of *topic) object {
	fields, own := g.topicFields(of), object{"id": 1, "full_name": Repository}
	source := own
	if of.fork {
		source = object{"id": 2, "full_name": "stranger/demo", "pushed_at": of.pushed}
	}
	fields["head"] = object{"sha": of.head, "ref": of.branch, "repo": source}
	fields["base"] = object{"sha": of.base, "ref": "main", "repo": own}
	if of.mergeCommit != "" {
		fields["merged_at"] = of.updated
	}
	return fields
}

func (g *githubServer) getPull(x *exchange) (int, any) {
	if pull := g.find(forge.Thread{Number: x.number("pull_number"), Pull: true}); pull != nil {
		return http.StatusOK, g.pullFields(pull)
	}
	return refuse(http.StatusNotFound, "Not Found")
}

func (g *githubServer) pullsOfCommit(x *exchange) (int, any) {
	var pulls []object
	for _, pull := range g.pullsWith(x.PathValue("commit_sha")) {
		pulls = append(pulls, g.pullFields(pull))
	}
	return x.page(pulls, 30)
}

func (g *githubServer) createStatus(x *exchange) (int, any) {
	g.setState(x.PathValue("sha"), x.text("context"), forge.State(x.text("state")))
	return http.StatusCreated, object{"state": x.text("state")}
}

func (g *githubServer) listStatuses(x *exchange) (int, any) {
	var statuses []object
	for name, state := range g.states[x.PathValue("ref")] {
		statuses = append(statuses, object{"context": name, "state": string(state)})
	}
	return x.page(statuses, 30)
}

func (g *githubServer) announce(comment *note) (http.Header, []byte) {
	payload := encode(object{"action": "created", "issue": g.issueFields(comment.topic), "comment": g.commentFields(comment), "repository": object{"full_name": Repository}})
	mac := hmac.New(sha256.New, []byte(WebhookSecret))
	mac.Write(payload)
	return http.Header{"X-Github-Event": {"issue_comment"}, "X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}}, payload
}
