package bot

import (
	"context"
	"slices"
	"strings"

	"stepwatch/internal/config"
	"stepwatch/internal/forge"
)

// Permitted reports whether a user may command the bot. With an error, the answer is no.
func Permitted(ctx context.Context, f forge.Forge, settings config.Bot, user forge.User) (bool, error) {
	listed := slices.Contains(settings.AllowIDs, user.ID) ||
		slices.ContainsFunc(settings.Allow, func(login string) bool { return strings.EqualFold(strings.TrimPrefix(login, "@"), user.Login) })
	if listed {
		return true, nil
	}
	return f.CanWrite(ctx, user)
}
