package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"stepwatch/internal/forge"
)

type gitlabServer struct{ *model }

// GitLab starts a server that answers as GitLab does, within the limits of gitlab.com.
// Its repository is private, and it runs the quick action /close.
func GitLab(t testing.TB) *Site {
	g := &gitlabServer{newModel(t, forge.GitLab)}
	g.webhook = g.announce
	g.serve("GET /api/v4/user", g.limited(func(x *exchange) (int, any) { return http.StatusOK, gitlabUser(x.user) }))
	g.serve("POST /api/graphql", g.limited(g.noteEditor))
	routes := map[string]handler{
		"GET ":                               func(*exchange) (int, any) { return http.StatusOK, object{"id": 1, "default_branch": "main"} },
		"GET /members/all/{user}":            g.member,
		"POST /issues":                       g.createIssue,
		"PUT /issues/{iid}":                  g.onTopic(false, g.editIssue),
		"GET /merge_requests/{iid}/versions": g.onTopic(true, g.versions),
		"GET /repository/commits/{sha}/merge_requests": g.requestsOfCommit,
		"POST /statuses/{sha}":                         g.createStatus,
		"POST /uploads":                                g.upload,
	}
	for section, pull := range map[string]bool{"/issues": false, "/merge_requests": true} {
		routes["GET "+section] = func(x *exchange) (int, any) { return g.listTopics(x, pull) }
		routes["GET "+section+"/{iid}"] = g.onTopic(pull, func(_ *exchange, of *topic) (int, any) { return http.StatusOK, g.topicFields(of) })
		routes["GET "+section+"/{iid}/notes"] = g.onTopic(pull, g.listNotes)
		routes["POST "+section+"/{iid}/notes"] = g.onTopic(pull, g.createNote)
		routes["PUT "+section+"/{iid}/notes/{note}"] = g.onTopic(pull, g.changeNote)
		routes["DELETE "+section+"/{iid}/notes/{note}"] = g.onTopic(pull, g.changeNote)
	}
	for route, handle := range routes {
		g.serve(strings.Replace(route, " ", " /api/v4/projects/{project}", 1), g.limited(handle))
	}
	return g.Site
}

func (g *gitlabServer) limited(handle handler) handler {
	return func(x *exchange) (int, any) {
		if x.user.ID == 0 {
			return refuse(http.StatusUnauthorized, "401 Unauthorized")
		}
		end, out := g.exhausted("requests", x.user, 2000, time.Minute)
		for ending, limit := range map[string]int{"/notes": 60, "/issues": 200} {
			if !out && x.Method == http.MethodPost && strings.HasSuffix(x.URL.Path, ending) {
				end, out = g.exhausted(ending, x.user, limit, time.Minute)
			}
		}
		switch {
		case out:
			g.retryAfter(x, end)
			return refuse(http.StatusTooManyRequests, "Retry later")
		case cmp.Or(x.PathValue("project"), Repository) != Repository:
			return refuse(http.StatusNotFound, "404 Project Not Found")
		case utf8.RuneCountInString(x.text("body")) > 1_000_000, len(x.text("description")) > 1<<20, utf8.RuneCountInString(x.text("title")) > 255:
			return refuse(http.StatusBadRequest, "too long")
		}
		return handle(x)
	}
}

func (g *gitlabServer) onTopic(pull bool, handle func(*exchange, *topic) (int, any)) handler {
	return func(x *exchange) (int, any) {
		if found := g.find(forge.Thread{Number: x.number("iid"), Pull: pull}); found != nil {
			return handle(x, found)
		}
		return refuse(http.StatusNotFound, "404 Not found")
	}
}

func gitlabUser(user forge.User) object {
	return object{"id": user.ID, "username": user.Login, "state": "active"}
}

func (g *gitlabServer) member(x *exchange) (int, any) {
	for account, level := range map[Account]int{g.Bot: 40, g.Maintainer: 30, g.Stranger: 20} {
		if account.ID == int64(x.number("user")) {
			fields := gitlabUser(account.User)
			fields["access_level"] = level
			return http.StatusOK, fields
		}
	}
	return refuse(http.StatusNotFound, "404 Not found")
}

func (g *gitlabServer) address(of *topic) string {
	if of.Pull {
		return fmt.Sprintf("%s/-/merge_requests/%d", g.URL(), of.Number)
	}
	return fmt.Sprintf("%s/-/issues/%d", g.URL(), of.Number)
}

func (g *gitlabServer) topicFields(of *topic) object {
	fields := object{
		"id": 1000 + of.Number, "iid": of.Number, "title": of.title, "description": of.body, "web_url": g.address(of),
		"labels": append([]string{}, of.labels...), "author": gitlabUser(of.author), "state": "opened",
		"updated_at": of.updated,
	}
	if of.mergeCommit != "" {
		fields["state"] = "merged"
	} else if of.closed {
		fields["state"], fields["closed_by"] = "closed", gitlabUser(of.closedBy)
	}
	if of.Pull {
		fields["sha"], fields["target_branch"], fields["diff_refs"] = of.head, "main", object{"base_sha": of.base, "head_sha": of.head}
		fields["target_project_id"], fields["source_project_id"] = 1, 1
	}
	if of.fork {
		fields["source_project_id"] = 2
	}
	return fields
}

func (g *gitlabServer) listTopics(x *exchange, pull bool) (int, any) {
	var topics []object
	for _, listed := range g.topics {
		author := int(listed.author.ID)
		if listed.Pull == pull && cmp.Or(x.number("author_id"), author) == author && !listed.updated.Before(x.time("updated_after")) {
			topics = append(topics, g.topicFields(listed))
		}
	}
	return x.sortedPage(topics)
}

func (x *exchange) sortedPage(oldestFirst []object) (int, any) {
	if x.query("sort") != "asc" {
		slices.Reverse(oldestFirst)
	}
	return x.page(oldestFirst, 20)
}

// runQuickActions returns what GitLab keeps of a text.
func (g *gitlabServer) runQuickActions(x *exchange, on *topic, body string) string {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(body, "\r", "")), "\n")
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool {
		action := strings.EqualFold(strings.TrimRight(line, " \t"), "/close")
		if action {
			g.setClosed(x, on, true)
		}
		return action
	}), "\n")
}

func (g *gitlabServer) setClosed(x *exchange, issue *topic, closed bool) {
	if issue.closed != closed {
		issue.closed, issue.closedBy = closed, x.user
		g.addNote(issue, x.user, "changed the state", true)
	}
}

func (g *gitlabServer) createIssue(x *exchange) (int, any) {
	issue := g.addTopic(&topic{title: x.text("title"), author: x.user, labels: strings.FieldsFunc(x.text("labels"), func(r rune) bool { return r == ',' })})
	issue.body = g.runQuickActions(x, issue, x.text("description"))
	return http.StatusCreated, g.topicFields(issue)
}

func (g *gitlabServer) editIssue(x *exchange, issue *topic) (int, any) {
	issue.title, issue.body = cmp.Or(x.text("title"), issue.title), cmp.Or(g.runQuickActions(x, issue, x.text("description")), issue.body)
	if event := x.text("state_event"); event != "" {
		g.setClosed(x, issue, event == "close")
	}
	return http.StatusOK, g.topicFields(issue)
}

func noteFields(of *note) object {
	return object{"id": of.id, "body": of.body, "author": gitlabUser(of.author), "system": of.system, "created_at": of.created, "updated_at": of.updated}
}

func (g *gitlabServer) listNotes(x *exchange, on *topic) (int, any) {
	var notes []object
	for _, listed := range g.notes {
		if listed.topic == on {
			notes = append(notes, noteFields(listed))
		}
	}
	return x.sortedPage(notes)
}

func (g *gitlabServer) createNote(x *exchange, on *topic) (int, any) {
	return http.StatusCreated, noteFields(g.addNote(on, x.user, g.runQuickActions(x, on, x.text("body")), false))
}

func (g *gitlabServer) changeNote(x *exchange, on *topic) (int, any) {
	index := slices.IndexFunc(g.notes, func(n *note) bool { return n.topic == on && n.id == int64(x.number("note")) })
	if index < 0 {
		return refuse(http.StatusNotFound, "404 Not found")
	}
	if x.Method == http.MethodDelete {
		g.notes = slices.Delete(g.notes, index, index+1)
		return http.StatusNoContent, nil
	}
	changed := g.notes[index]
	changed.body, changed.updated = g.runQuickActions(x, on, x.text("body")), g.now()
	changed.editor = x.user
	return http.StatusOK, noteFields(changed)
}

// noteEditor answers the one GraphQL query that stepwatch makes.
func (g *gitlabServer) noteEditor(x *exchange) (int, any) {
	var found any
	for _, asked := range g.notes {
		if !strings.Contains(x.text("query"), fmt.Sprintf(`note(id: "gid://gitlab/Note/%d")`, asked.id)) {
			continue
		}
		found = object{"lastEditedBy": nil}
		if asked.editor.ID != 0 {
			found = object{"lastEditedBy": object{"username": asked.editor.Login}}
		}
	}
	return http.StatusOK, object{"data": object{"note": found}}
}

func (g *gitlabServer) versions(x *exchange, of *topic) (int, any) {
	return x.page([]object{{"head_commit_sha": of.head, "created_at": of.pushed}}, 20)
}

func (g *gitlabServer) requestsOfCommit(x *exchange) (int, any) {
	var requests []object
	for _, request := range g.pullsWith(x.PathValue("sha")) {
		requests = append(requests, g.topicFields(request))
	}
	return x.page(requests, 20)
}

func (g *gitlabServer) createStatus(x *exchange) (int, any) {
	state, known := map[string]forge.State{"pending": forge.Pending, "success": forge.Success, "failed": forge.Failure}[x.text("state")]
	if !known {
		return refuse(http.StatusBadRequest, "state does not have a valid value")
	}
	if state == forge.Pending && g.states[x.PathValue("sha")][x.text("name")] == forge.Pending {
		return refuse(http.StatusBadRequest, "Cannot transition status via :enqueue from :pending")
	}
	g.setState(x.PathValue("sha"), x.text("name"), state)
	return http.StatusCreated, object{"status": x.text("state")}
}

func (g *gitlabServer) upload(x *exchange) (int, any) {
	_, file, err := x.FormFile("file")
	if err != nil {
		return refuse(http.StatusBadRequest, "file is missing")
	}
	return http.StatusCreated, object{"url": "/uploads/66db/" + file.Filename, "full_path": "/-/project/1/uploads/66db/" + file.Filename}
}

func (g *gitlabServer) announce(of *note) (http.Header, []byte) {
	kind, section := "Issue", "issue"
	if of.topic.Pull {
		kind, section = "MergeRequest", "merge_request"
	}
	return http.Header{"X-Gitlab-Event": {"Note Hook"}, "X-Gitlab-Token": {WebhookSecret}}, encode(object{
		"object_kind": "note", "user": gitlabUser(of.author), "project": object{"path_with_namespace": Repository}, section: object{"iid": of.topic.Number},
		"object_attributes": object{
			"id": of.id, "note": of.body, "noteable_type": kind, "author_id": of.author.ID, "system": of.system, "action": "create",
			"created_at": of.created.Format("2006-01-02 15:04:05 MST"), "url": fmt.Sprintf("%s#note_%d", g.address(of.topic), of.id),
		},
	})
}
